//! The codes of markers, each of which follows a byte 0xff.

pub const BASELINE: u8 = 0xc0;
/// As baseline, but with more tables and larger quantizers.
pub const EXTENDED: u8 = 0xc1;
pub const PROGRESSIVE: u8 = 0xc2;
pub const LOSSLESS: u8 = 0xc3;
pub const HUFFMAN_TABLES: u8 = 0xc4;
pub const FIRST_RESTART: u8 = 0xd0;
pub const LAST_RESTART: u8 = 0xd7;
pub const START_OF_IMAGE: u8 = 0xd8;
pub const END_OF_IMAGE: u8 = 0xd9;
pub const START_OF_SCAN: u8 = 0xda;
pub const QUANTIZERS: u8 = 0xdb;
pub const NUMBER_OF_LINES: u8 = 0xdc;
pub const RESTART_INTERVAL: u8 = 0xdd;
pub const FIRST_APPLICATION: u8 = 0xe0;
pub const LAST_APPLICATION: u8 = 0xef;
pub const COMMENT: u8 = 0xfe;
