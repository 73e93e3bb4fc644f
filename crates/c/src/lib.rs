//! The C API. The comments of its public items become `include/pixgraph.h`.
//!
//! Its functions all have the same terms of safety, which are C's own: a pointer that is not null is to a live value
//! of its type, and `cbindgen.toml` has the rules for ownership and threads.
#![allow(unsafe_code, reason = "it is the boundary to C")]
#![allow(
    non_camel_case_types,
    clippy::missing_safety_doc,
    reason = "the names and the comments are the header's"
)]

mod boundary;
mod call;
mod pipeline;
mod results;
mod tensor;
mod warnings;
