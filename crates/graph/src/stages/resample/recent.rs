//! A cache of the tables of recent resamplings, each for one axis.
//!
//! Random crops rarely have the same size twice, but their widths and heights repeat.

use std::{collections::BTreeMap, sync::Arc};

use pixgraph_ir::{ForkSafeMutex, Table, TapTable};

/// When it holds so many numbers it starts again, so memory stays level.
const MOST_NUMBERS: usize = 1 << 20;
/// A longer table would push many others out, and takes little time to make beside the run that uses it.
const MOST_NUMBERS_OF_ONE: usize = MOST_NUMBERS / 64;

/// The number of a filter, and the lengths before and after it.
type Key = (u8, [usize; 2]);
/// The first input pixel of each position, and its weights.
pub(super) type Tables = (Table, TapTable);

#[derive(Default)]
struct Recent {
    tables: BTreeMap<Key, Arc<Tables>>,
    numbers: usize,
}

static RECENT: ForkSafeMutex<Recent> = ForkSafeMutex::new(Recent {
    tables: BTreeMap::new(),
    numbers: 0,
});

pub(super) fn find(key: Key) -> Option<Arc<Tables>> {
    RECENT.lock().tables.get(&key).cloned()
}

pub(super) fn remember(key: Key, tables: &Tables) {
    let numbers = tables.0.values.len() + tables.1.weights.len();
    if numbers > MOST_NUMBERS_OF_ONE {
        return;
    }
    let (tables, mut recent) = (Arc::new(tables.clone()), RECENT.lock());
    // Even the shortest takes some room.
    recent.numbers += numbers.max(64);
    if recent.numbers > MOST_NUMBERS {
        *recent = Recent {
            tables: BTreeMap::new(),
            numbers,
        };
    }
    recent.tables.insert(key, tables);
}
