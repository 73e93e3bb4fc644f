//! Tensors and lists on a CUDA device: other libraries' as inputs and targets, and ours as results.

mod array;
mod lender;
mod list;

pub use array::DeviceArray;
pub use lender::Lender;
pub use list::DeviceList;
