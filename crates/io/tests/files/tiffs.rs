//! Layouts of TIFF that mapping and microscopy programs write, laid out here tag by tag.

use std::io::Cursor;

use pixgraph_io::{Problem, Reader};
use tiff::encoder::TiffEncoder;
use tiff::tags::Tag;

/// Reads an uncompressed page of 8 bits and 2 x 1 pixels, with these strips or tiles of 16 x 16.
fn read(chunks: &[Vec<u8>], tags: &[(Tag, &[u16])], description: &str) -> Result<Vec<u8>, Problem> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.image_directory().unwrap();
    let place = |chunk: &Vec<u8>| {
        (
            page.write_data(&chunk[..]).unwrap() as u32,
            chunk.len() as u32,
        )
    };
    let (offsets, lengths): (Vec<_>, Vec<_>) = chunks.iter().map(place).unzip();
    let places = match tags.iter().any(|(tag, _)| *tag == Tag::TileWidth) {
        true => [Tag::TileOffsets, Tag::TileByteCounts],
        false => [Tag::StripOffsets, Tag::StripByteCounts],
    };
    page.write_tag(places[0], &offsets[..]).unwrap();
    page.write_tag(places[1], &lengths[..]).unwrap();
    page.write_tag(Tag::ImageDescription, description).unwrap();
    let every_page: [(_, &[u16]); 3] = [
        (Tag::ImageWidth, &[2]),
        (Tag::ImageLength, &[1]),
        (Tag::BitsPerSample, &[8]),
    ];
    for &(tag, values) in every_page.iter().chain(tags) {
        page.write_tag(tag, values).unwrap();
    }
    page.finish().unwrap();
    let image = Reader::default().decode(file.get_ref())?;
    Ok(image.tensor.bytes().to_vec())
}

const RGB: (Tag, &[u16]) = (Tag::PhotometricInterpretation, &[2]);

#[test]
fn planes_of_tiles_that_overhang_the_page_are_read() {
    let tile = |first: u8| (first..=u8::MAX).chain(0..first).collect();
    let tags: [(_, &[u16]); 5] = [
        RGB,
        (Tag::SamplesPerPixel, &[3]),
        (Tag::PlanarConfiguration, &[2]),
        (Tag::TileWidth, &[16]),
        (Tag::TileLength, &[16]),
    ];
    let samples = read(&[10, 20, 30].map(tile), &tags, "").unwrap();
    assert_eq!(samples, [10, 20, 30, 11, 21, 31]);
}

#[test]
fn a_fourth_band_is_kept_and_a_fifth_is_refused() {
    let bands = |count: u16, differences: &[u8]| {
        let tags: [(_, &[u16]); 4] = [
            RGB,
            (Tag::SamplesPerPixel, &[count]),
            (Tag::ExtraSamples, &[0, 0][..usize::from(count) - 3]),
            (Tag::Predictor, &[2]),
        ];
        read(&[differences.to_vec()], &tags, "")
    };
    let samples = bands(4, &[10, 20, 30, 40, 1, 2, 3, 4]).unwrap();
    assert_eq!(samples, [10, 20, 30, 40, 11, 22, 33, 44]);
    let samples = bands(5, &[1, 2, 3, 4, 5, 10, 20, 30, 40, 50]).unwrap();
    assert_eq!(samples, [1, 2, 3, 4, 5, 11, 22, 33, 44, 55]);
}

#[test]
fn a_stack_with_one_directory_is_not_taken_for_one_picture() {
    let gray = |text| {
        read(
            &[vec![1, 2]],
            &[(Tag::PhotometricInterpretation, &[1])],
            text,
        )
    };
    assert_eq!(gray("ImageJ=1.54f\nimages=1\n").unwrap(), [1, 2]);
    for stack in [
        "ImageJ=1.54f\nimages=5\n",
        r#"{"shape": [5, 1, 2], "truncated": true}"#,
    ] {
        assert!(gray(stack).unwrap_err().to_string().contains("a stack"));
    }
}
