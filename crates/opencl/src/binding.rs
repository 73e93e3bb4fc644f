//! The numbers that a template's kernels need for one plan. Making them takes no lock and no driver call.

use std::sync::Arc;

use pixgraph_ir::PlaneId;
use pixgraph_scheduler::{Home, Plan};

use crate::{codegen::Launch, constants, layout::Layout, template::DeviceTemplate};

pub(crate) struct Binding {
    pub template: Arc<DeviceTemplate>,
    pub plan: Arc<Plan>,
    /// The batch size of the plan.
    pub pictures: usize,
    /// One for each step that is a group.
    pub launches: Vec<Option<Launch>>,
    /// One for each of [`DeviceTemplate::stored`].
    pub layouts: Vec<Layout>,
    /// The samples of each of those planes that is a table.
    pub table_planes: Vec<(PlaneId, Vec<u32>)>,
}

impl Binding {
    pub fn new(template: Arc<DeviceTemplate>, plan: Arc<Plan>) -> Self {
        let program = plan.program();
        let launches =
            (template.groups.iter()).map(|group| Some(group.as_ref()?.recipe.bind(&plan)));
        let layouts = (template.stored.iter()).map(|&(plane, _)| Layout::of(&plan, plane));
        let table_planes = template.stored.iter().filter_map(|&(id, home)| {
            let Home::Table(table) = home else {
                return None;
            };
            let (plane, table) = (&program.planes[id], &program.tables[table].values);
            Some((
                id,
                constants::as_plane(table, plane.element, plane.extent.width),
            ))
        });
        Self {
            pictures: program.batch,
            launches: launches.collect(),
            layouts: layouts.collect(),
            table_planes: table_planes.collect(),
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
