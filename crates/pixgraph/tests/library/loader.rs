//! The loader. The Python package's tests have more of what the two share.

use pixgraph::{
    Error, Loader, Pipeline,
    loader::{Batch, Item, Position},
};

use crate::pipeline;

fn adding() -> Pipeline {
    pipeline(&[(
        "sum",
        r#"Expr(inputs: {"a": "a"}, formula: "a + $level", dtype: U8)"#,
    )])
}

/// Pictures of one pixel, which is the picture's index.
fn files(count: u8) -> Vec<Vec<u8>> {
    (0..count)
        .map(|n| format!("P2 1 1 255 {n}").into())
        .collect()
}

fn sums(batch: Result<Batch, Error>) -> Vec<u8> {
    batch.unwrap().outputs.tensor("sum").unwrap().bytes().into()
}

#[test]
fn ranks_share_each_group_and_resume_in_step() {
    let mut loader = Loader::new(&adding(), 2).rank(1, 2).param("level", 10);
    let batches = Vec::from_iter(loader.epoch(&files(7)).unwrap());
    let positions = Vec::from_iter(batches.iter().flatten().map(|batch| batch.position));
    assert_eq!(
        positions,
        [(0, 4), (1, 0)].map(|(epoch, items)| Position { epoch, items })
    );
    assert_eq!(
        Vec::from_iter(batches.into_iter().map(sums)),
        [[11, 13], [15, 14]]
    );
    loader.resume(positions[0]);
    assert_eq!(
        Vec::from_iter(loader.epoch_from_iter(files(7)).unwrap().map(sums)),
        [[15, 14]]
    );
}

#[test]
fn every_order_is_about_as_likely() {
    let mut loader = Loader::new(&adding(), 3).shuffle(true).param("level", 0);
    let mut counts = std::collections::BTreeMap::new();
    for _ in 0..600 {
        *counts
            .entry(sums(loader.epoch(&files(3)).unwrap().next().unwrap()))
            .or_insert(0) += 1;
    }
    // Each count has a mean of 100 and a deviation of 9.
    assert!(
        counts.len() == 6 && counts.values().all(|count| (65..135).contains(count)),
        "{counts:?}"
    );
}

#[test]
fn a_broken_file_ends_the_epoch_or_is_skipped() {
    let good = Item::new().input("a", &files(1)[0][..]).param("level", 5);
    let items = [good.clone(), "missing.png".into(), good];
    let mut loader = Loader::new(&adding(), 1).prefetch(1);
    let [Ok(_), Err(error @ Error::Loader { index: 1, .. })] =
        &Vec::from_iter(loader.epoch(&items).unwrap())[..]
    else {
        panic!("the second item is at fault");
    };
    assert!(
        error
            .to_string()
            .starts_with("item 1 of the data: missing.png"),
        "{error}"
    );
    let mut epoch = loader.skip_broken(true).epoch(&items).unwrap();
    assert_eq!(Vec::from_iter(epoch.by_ref().map(sums)), [[5], [5]]);
    assert_eq!(epoch.skipped(), [1]);
}
