use std::sync::Arc;

use filesnap::{
    Activity, Apply, Capture, Control, Declaration, Doubt, Lineage, Place, Plan, PlanKind, PlanRequest, PointKind,
    Report, Result, Workspace,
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
        filesnap::declare(&self.workspace, &declaration, &self.control).unwrap().id.into_iter().collect()
    }

    pub fn tool(&self, path: &str, write: impl FnOnce()) -> String {
        let declarations = self.declare(path);
        write();
        filesnap::settle(&self.workspace, &declarations, &self.control).unwrap();
        self.step(&[])
    }

    pub fn begin(&self, doubt: Option<Doubt>) -> i64 {
        self.step(&[]);
        let activity = Activity {
            session: self.session.clone(),
            turn: self.turn.clone(),
            label: "npm test".into(),
            doubt,
            elsewhere: vec![],
        };
        filesnap::begin_activity(&self.workspace, &activity).unwrap()
    }

    pub fn command<T>(&self, run: impl FnOnce() -> T) -> String {
        let activity = self.begin(None);
        run();
        self.step(&[activity])
    }

    /// With the options that the plugin's calls have.
    fn request(&self, kind: PlanKind, target: Option<&str>) -> PlanRequest {
        PlanRequest { follows_the_agent: true, ..PlanRequest::new(&self.session, kind, target) }
    }

    pub fn plan(&self, kind: PlanKind, target: Option<&str>) -> Plan {
        self.workspace.plan(&self.request(kind, target), &self.control).unwrap()
    }

    pub fn keep_mine(&self, target: &str) -> Plan {
        let request = PlanRequest { keep_mine: true, ..self.request(PlanKind::Rewind, Some(target)) };
        self.workspace.plan(&request, &self.control).unwrap()
    }

    pub fn exact(&self, target: &str) -> Plan {
        self.plan(PlanKind::Rewind, Some(target))
    }

    pub fn revert(&self, turn: &str) -> Plan {
        self.plan(PlanKind::Revert, Some(turn))
    }

    pub fn try_apply(&self, plan: &Plan, apply: Apply) -> Result<Report> {
        self.workspace.apply(&Apply { plan: plan.id.clone(), ..apply }, &self.control)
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
        self.apply(&self.plan(PlanKind::Redo, None))
    }
}
