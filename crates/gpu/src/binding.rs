//! The numbers that a template's kernels need for one plan. Making them takes no lock and no driver call.

use std::sync::Arc;

use pixgraph_ir::PlaneId;
use pixgraph_scheduler::{Home, Plan};

use crate::{codegen::Launch, constants::Constants, layout::Layout, template::DeviceTemplate};

pub(crate) struct Binding {
    pub template: Arc<DeviceTemplate>,
    pub plan: Arc<Plan>,
    /// The batch size of the plan.
    pub pictures: usize,
    /// One for each step that is a group.
    pub launches: Vec<Option<Launch>>,
    /// One for each of [`DeviceTemplate::stored`].
    pub layouts: Vec<Layout>,
    pub constants: Constants,
}

impl Binding {
    pub fn new(template: Arc<DeviceTemplate>, plan: Arc<Plan>) -> Self {
        let mut constants = Constants::new(&plan);
        let launches = (template.groups.iter())
            .map(|group| Some(group.as_ref()?.recipe.bind(&plan, &mut constants)));
        let layouts = (template.stored.iter()).map(|&(plane, _)| Layout::of(&plan, plane));
        Self {
            pictures: plan.program().batch,
            launches: launches.collect(),
            layouts: layouts.collect(),
            constants,
            template,
            plan,
        }
    }

    /// The home and the layout of each stored plane.
    pub fn stored(&self) -> impl Iterator<Item = (Home, &Layout)> {
        let homes = self.template.stored.iter().map(|&(_, home)| home);
        homes.zip(&self.layouts)
    }

    /// The layout of a stored plane.
    pub fn layout(&self, plane: PlaneId) -> &Layout {
        &self.layouts[self.template.slots[plane]]
    }
}
