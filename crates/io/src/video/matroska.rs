//! The little of Matroska that it takes to hand ffmpeg uncompressed frames with their times.
//!
//! Bare frames and Y4M have no times. The element ids are those of RFC 8794 and RFC 9559.

use pixgraph_ir::Shape;

use super::Rate;

const EBML: u32 = 0x1a45_dfa3;
const DOC_TYPE: u32 = 0x4282;
const SEGMENT: u32 = 0x1853_8067;
const INFO: u32 = 0x1549_a966;
const TIMESTAMP_SCALE: u32 = 0x2a_d7b1;
const TRACKS: u32 = 0x1654_ae6b;
const TRACK_ENTRY: u32 = 0xae;
const TRACK_NUMBER: u32 = 0xd7;
const TRACK_TYPE: u32 = 0x83;
const LANGUAGE: u32 = 0x22_b59c;
const CODEC_ID: u32 = 0x86;
const DEFAULT_DURATION: u32 = 0x23_e383;
const VIDEO: u32 = 0xe0;
const PIXEL_WIDTH: u32 = 0xb0;
const PIXEL_HEIGHT: u32 = 0xba;
const UNCOMPRESSED_FOURCC: u32 = 0x2e_b524;
const CLUSTER: u32 = 0x1f43_b675;
const TIMESTAMP: u32 = 0xe7;
const SIMPLE_BLOCK: u32 = 0xa3;

/// The size of an element that lasts until the stream ends.
const UNKNOWN_SIZE: u64 = (1 << 56) - 1;

/// What comes before the content of an element. The size always takes eight bytes.
fn start(id: u32, size: u64) -> Vec<u8> {
    let id = &id.to_be_bytes()[id.leading_zeros() as usize / 8..];
    [id, &(1 << 56 | size).to_be_bytes()].concat()
}

fn element(id: u32, content: &[u8]) -> Vec<u8> {
    [&start(id, content.len() as u64), content].concat()
}

fn number(id: u32, value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}

/// The start of a stream of U8 grey or RGB frames, whose times are in nanoseconds.
pub fn header(shape: Shape, rate: Rate) -> Vec<u8> {
    let fourcc = match shape.channels() {
        1 => b"Y800",
        _ => b"RGB\x18",
    };
    let video = [
        number(PIXEL_WIDTH, shape.width() as u64),
        number(PIXEL_HEIGHT, shape.height() as u64),
        element(UNCOMPRESSED_FOURCC, fourcc),
    ];
    let track = [
        number(TRACK_NUMBER, 1),
        number(TRACK_TYPE, 1),
        element(LANGUAGE, b"und"),
        element(CODEC_ID, b"V_UNCOMPRESSED"),
        number(DEFAULT_DURATION, (rate.time_of(1) * 1e9).round() as u64),
        element(VIDEO, &video.concat()),
    ];
    [
        element(EBML, &element(DOC_TYPE, b"matroska")),
        start(SEGMENT, UNKNOWN_SIZE),
        element(INFO, &number(TIMESTAMP_SCALE, 1)),
        element(TRACKS, &element(TRACK_ENTRY, &track.concat())),
    ]
    .concat()
}

/// What comes before the `len` bytes of a frame, which has a cluster to itself.
pub fn frame_header(nanoseconds: u64, len: usize) -> Vec<u8> {
    // Track 1, at the time of its cluster, and a key frame.
    let block = [0x81, 0, 0, 0x80];
    let content = [
        number(TIMESTAMP, nanoseconds),
        start(SIMPLE_BLOCK, (block.len() + len) as u64),
        block.into(),
    ]
    .concat();
    [start(CLUSTER, (content.len() + len) as u64), content].concat()
}
