//! Stands in for the SIMD and OpenCL back ends until their crates have them.
#![allow(dead_code)]
pub mod opencl {
    use pixgraph_scheduler::DeviceError;
    #[derive(PartialEq)]
    pub enum DeviceKind {
        Cpu,
    }
    pub struct DeviceInfo {
        pub name: String,
        pub platform: String,
        pub driver: String,
        pub kind: DeviceKind,
        pub memory_bytes: u64,
        pub compute_units: u32,
        pub keeps_denormals: bool,
    }
    #[derive(Default)]
    pub struct Options {
        pub allow_flushed_denormals: bool,
        pub other: (),
    }
    pub struct OpenCl;
    impl OpenCl {
        pub fn open(_: usize, _: Options) -> Result<pixgraph_cpu::Reference, DeviceError> {
            devices().map(|_| pixgraph_cpu::Reference)
        }
    }
    pub fn devices() -> Result<Vec<DeviceInfo>, DeviceError> {
        Err(DeviceError::Unavailable("no OpenCL back end".into()))
    }
}
