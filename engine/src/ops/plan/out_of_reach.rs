//! Names the folders outside the workspace where commands may have changed what no point holds.

use crate::model::author::Span;
use crate::model::error::Result;
use crate::model::git::LooseEnd;
use crate::model::point::Point;
use crate::model::restore::PlanKind;
use crate::ops::plan::draft::Planner;

impl Planner<'_, '_> {
    /// A plan for chosen paths does not claim to take back all the work, so it names none.
    pub(super) fn out_of_reach(&self, target: &Point) -> Result<Vec<LooseEnd>> {
        let is_revert = self.request.kind == PlanKind::Revert;
        if !(is_revert || self.request.kind.goes_to_a_point()) || !self.request.paths.is_empty() {
            return Ok(vec![]);
        }
        let spans = self.store.read(|db| db.spans_after(target.seq))?;
        let turn = target.place.turn.as_deref().filter(|_| is_revert);
        let since_target = spans.iter().filter(|span| span.since >= target.seq);
        let folders = Span::elsewhere(since_target, &self.family, turn);
        Ok(folders.into_iter().map(|path| LooseEnd::OutOfReach { path }).collect())
    }
}
