use std::sync::Arc;

use filesnap::{
    Activity, Apply, Capture, Control, Declaration, Doubt, Goal, Lineage, Place, Plan, PlanRequest, PointKind, Report,
    Result, Workspace,
};

/// Tells the engine of one session's turns and tools, as the host plugin does.
#[derive(Clone)]
pub struct Agent {
    pub workspace: Arc<Workspace>,
    pub session: String,
    turn: Option<String>,
    pub control: Control,
}

impl Agent {
    pub fn new(workspace: &Arc<Workspace>, session: &str) -> Self {
        Self { workspace: workspace.clone(), session: session.into(), turn: None, control: Control::default() }
    }

    pub fn fork(&self, session: &str, turns: &[&str]) -> Self {
        let turns = turns.iter().map(|&turn| turn.into()).collect();
        self.workspace
            .register(&[Lineage { session: session.into(), parent: Some(self.session.clone()), turns }])
            .unwrap();
        Self::new(&self.workspace, session)
    }

    pub fn turn(&mut self, key: &str) {
        self.workspace.capture(&Capture::turn(&self.session, key), &self.control).unwrap();
        self.turn = Some(key.into());
    }

    /// Returns the point's id.
    pub fn step(&self, closes: &[i64]) -> String {
        let place = Place { turn: self.turn.clone(), ..Place::new(&self.session, PointKind::Step) };
        self.workspace
            .capture(&Capture { closes: closes.into(), ..Capture::at(place) }, &self.control)
            .unwrap()
            .point
            .id
    }

    pub fn declare(&self, path: &str) -> Vec<i64> {
        let declaration = Declaration {
            session: self.session.clone(),
            turn: self.turn.clone(),
            label: "edit".into(),
            path: path.into(),
        };
        self.workspace.declare(&declaration, &self.control).unwrap().id.into_iter().collect()
    }

    pub fn tool(&self, path: &str, write: impl FnOnce()) -> String {
        let declarations = self.declare(path);
        write();
        self.workspace.settle(&declarations, &self.control).unwrap();
        self.step(&[])
    }

    pub fn begin(&self, doubt: Option<Doubt>) -> i64 {
        self.step(&[]);
        let activity =
            Activity { session: self.session.clone(), turn: self.turn.clone(), label: "npm test".into(), doubt };
        self.workspace.begin(&activity).unwrap()
    }

    pub fn command<T>(&self, run: impl FnOnce() -> T) -> String {
        let activity = self.begin(None);
        run();
        self.step(&[activity])
    }

    pub fn plan(&self, goal: Goal) -> Plan {
        self.workspace.plan(&PlanRequest::new(&self.session, goal), &self.control).unwrap()
    }

    pub fn keep_mine(&self, target: &str) -> Plan {
        self.plan(Goal::Restore { target: target.into(), keep_mine: true })
    }

    pub fn exact(&self, target: &str) -> Plan {
        self.plan(Goal::Restore { target: target.into(), keep_mine: false })
    }

    pub fn try_apply(&self, plan: &Plan, apply: Apply) -> Result<Report> {
        let prepared = self.workspace.prepare(&Apply { plan: plan.id.clone(), ..apply }, &self.control)?;
        match prepared.report {
            Some(first) => Ok(first),
            None => self.workspace.apply(&prepared.restore.id, &self.control),
        }
    }

    pub fn apply(&self, plan: &Plan) -> Report {
        self.try_apply(plan, Apply::default()).unwrap()
    }

    /// Applies the plan, and goes on in a fork.
    pub fn rewind(&self, plan: &Plan, fork: &str) -> Self {
        self.try_apply(plan, Apply { landing: Some(fork.into()), ..Apply::default() }).unwrap();
        self.fork(fork, &[])
    }

    pub fn redo(&self) -> Report {
        self.apply(&self.plan(Goal::Redo))
    }
}
