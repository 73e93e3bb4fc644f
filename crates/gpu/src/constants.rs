//! The one buffer of numbers that a plan's kernels read: tables, filters, and surplus arguments.

use foldhash::HashMap;
use pixgraph_ir::{IdVec, Numbers, PlaneId, TableId, TapsId};
use pixgraph_scheduler::{Home, Plan};

use crate::layout::ALIGNMENT;

/// Its words, and where each thing starts, counted in words.
#[derive(Default)]
pub(crate) struct Constants {
    pub words: Vec<u32>,
    pub tables: IdVec<TableId, usize>,
    pub taps: IdVec<TapsId, usize>,
    /// Tables that are read as planes, which hold samples of the plane's own type.
    pub planes: HashMap<PlaneId, usize>,
}

impl Constants {
    pub fn new(plan: &Plan) -> Self {
        let (program, mut all) = (plan.program(), Self::default());
        let tables = program.tables.values().iter().map(|table| &table.values);
        let rows = tables.chain(program.taps.values().iter().map(|taps| &taps.weights));
        all.words
            .reserve(rows.map(|row| row.len() + ALIGNMENT / 4).sum());
        all.tables = program.tables.map(|table| all.add(bits(&table.values)));
        all.taps = program.taps.map(|taps| all.add(bits(&taps.weights)));
        for (id, plane) in program.planes.iter() {
            if let Home::Table(table) = plan.home(id) {
                let size = plane.element.size();
                let mut row = vec![0; (plane.extent.width * size).div_ceil(4)];
                let samples = bytemuck::cast_slice_mut::<u32, u8>(&mut row).chunks_exact_mut(size);
                for (x, sample) in samples.enumerate().take(plane.extent.width) {
                    program.tables[table]
                        .values
                        .get(x)
                        .store(plane.element, sample);
                }
                let start = all.add(&row);
                all.planes.insert(id, start);
            }
        }
        all
    }

    /// Appends words as an aligned row, and says where they start.
    pub fn add(&mut self, words: &[u32]) -> usize {
        let start = self.words.len();
        self.words.extend(words);
        self.words
            .resize(self.words.len().next_multiple_of(ALIGNMENT / 4), 0);
        start
    }
}

fn bits(numbers: &Numbers) -> &[u32] {
    match numbers {
        Numbers::Ints(values) => bytemuck::cast_slice(values),
        Numbers::Floats(values) => bytemuck::cast_slice(values),
    }
}
