//! Files of the kinds that users of other libraries have reported.

use pixgraph_io::{Image, Kind, Reader, Reading};
use pixgraph_ir::Shape;

#[test]
fn each_reported_picture_is_read_as_it_is_meant() {
    let Some(folder) = crate::data("reports") else {
        return;
    };
    let try_read = |name: &str| Reader::default().read(&folder.join(name));
    let read = |name: &str| try_read(name).unwrap();
    let sides = |image: Image| (image.tensor.shape().width(), image.tensor.shape().height());

    assert!(read("tiled-lzw.tif").tensor.bytes().iter().all(|&v| v == 7));
    assert_eq!(sides(read("no-end-marker.jpg")), (32, 24));
    assert_eq!(sides(read("late-exif.png")), (24, 32));
    assert_eq!(
        read("display-colours.tif").tensor.bytes(),
        [0, 50, 100, 200]
    );

    let sparse = read("sparse.tif").tensor;
    let width = sparse.shape().width();
    for row in sparse.bytes().chunks(width) {
        let (left, right) = row.split_at(width / 2);
        assert!(left.iter().all(|&v| v != 0) && right.iter().all(|&v| v == 0));
    }
    let refusal = try_read("volume.tif").unwrap_err().to_string();
    assert!(refusal.contains("a volume of 16 slices"), "{refusal}");

    let movie = read("two-channels.tif");
    let bands = (Kind::Bands, Shape::new(8, 8, 2).with_batch(5));
    assert_eq!((movie.kind, movie.tensor.shape()), bands);
    let (reading, classes) = read("classes.png").other.unwrap();
    assert_eq!(
        (reading, classes.bytes()),
        (Reading::Indices, &[0, 1, 2][..])
    );
}
