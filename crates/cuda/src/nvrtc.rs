//! Finds NVRTC, CUDA's compiler, and calls it. It needs no GPU.
//!
//! cudarc takes the first library of any version that a bare name finds. But pip's are in folders of their own, and a
//! driver refuses the code of a later major version, so the library is chosen here.

use std::{
    env,
    ffi::{CStr, CString, c_char, c_int},
    mem::{self, ManuallyDrop},
    path::PathBuf,
    ptr,
    sync::Mutex,
};

use cudarc::nvrtc::sys::{nvrtcProgram, nvrtcResult};
use libloading::Library;
use pixgraph_gpu::lock;
use pixgraph_scheduler::DeviceError;

/// The first major version with every instruction that the kernels use.
const LEAST_VERSION: i32 = 12;
/// Each float operation rounds once, as on every other device.
const OPTIONS: &str = "--fmad=false --ftz=false --prec-div=true --prec-sqrt=true \
    --device-as-default-execution-space --disable-warnings";

static SITE_PACKAGES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Names the folders of Python's packages, where pip puts NVRTC for PyTorch and for pixgraph.
pub fn look_in_site_packages(folders: Vec<PathBuf>) {
    *lock(&SITE_PACKAGES) = folders;
}

/// Where NVRTC of a major version may be, in the order of trying.
fn places(version: i32) -> Vec<PathBuf> {
    let (name, own) = (
        format!("libnvrtc.so.{version}"),
        format!("nvidia/cu{version}/lib"),
    );
    let packages = lock(&SITE_PACKAGES).clone();
    let of_pip = (packages.iter())
        .flat_map(|folder| [&own, "nvidia/cuda_nvrtc/lib"].map(|it| folder.join(it)));
    // An empty folder leaves the search to the system.
    let others = ["", "/usr/local/cuda/lib64"].map(PathBuf::from);
    of_pip
        .chain(others)
        .map(|folder| folder.join(&name))
        .collect()
}

type Length = unsafe extern "C" fn(nvrtcProgram, *mut usize) -> nvrtcResult;
type Content = unsafe extern "C" fn(nvrtcProgram, *mut c_char) -> nvrtcResult;
type Texts = *const *const c_char;

/// A compiler for one kind of GPU.
pub struct Nvrtc {
    create: unsafe extern "C" fn(
        *mut nvrtcProgram,
        *const c_char,
        *const c_char,
        c_int,
        Texts,
        Texts,
    ) -> nvrtcResult,
    compile: unsafe extern "C" fn(nvrtcProgram, c_int, Texts) -> nvrtcResult,
    destroy: unsafe extern "C" fn(*mut nvrtcProgram) -> nvrtcResult,
    log: (Length, Content),
    code: (Length, Content),
    options: Vec<CString>,
    identity: String,
}

impl Nvrtc {
    /// The newest that suits a driver with this major version of CUDA, and a GPU of this compute capability.
    /// `PIXGRAPH_NVRTC` may name the library.
    pub fn find(driver_version: i32, generation: u32) -> Result<Self, DeviceError> {
        let named = env::var_os("PIXGRAPH_NVRTC").filter(|path| !path.is_empty());
        let versions = (LEAST_VERSION..=driver_version).rev();
        let mut paths = named
            .clone()
            .map_or_else(|| versions.flat_map(places).collect(), |it| vec![it.into()])
            .into_iter();
        paths.find_map(|path| Self::load(path, driver_version, generation)).ok_or_else(|| {
            DeviceError::Unavailable(match named {
                Some(path) => format!(
                    "`PIXGRAPH_NVRTC` is {path:?}, which is no NVRTC of a version from {LEAST_VERSION} to \
                     {driver_version} that knows this GPU"
                ),
                None => format!(
                    "CUDA's compiler NVRTC is not installed, in a version from {LEAST_VERSION} to \
                     {driver_version} that knows this GPU: run `pip install nvidia-cuda-nvrtc-cu12` for Python, \
                     install the CUDA toolkit, or name `libnvrtc.so` in `PIXGRAPH_NVRTC`; the device `opencl` \
                     needs none"
                ),
            })
        })
    }

    fn load(path: PathBuf, driver_version: i32, generation: u32) -> Option<Self> {
        type Number = unsafe extern "C" fn(*mut c_int) -> nvrtcResult;
        type Version = unsafe extern "C" fn(*mut c_int, *mut c_int) -> nvrtcResult;
        // SAFETY: loading NVRTC runs only its own set-up, and it is never unloaded. Each function has the type of
        // `nvrtc.h`, and is given room for all that it writes.
        unsafe {
            let library = ManuallyDrop::new(Library::new(&path).ok()?);
            macro_rules! function {
                ($name:expr) => {
                    *library.get($name).ok()?
                };
            }
            let version: Version = function!("nvrtcVersion");
            let [count_known, list_known]: [Number; 2] = [
                function!("nvrtcGetNumSupportedArchs"),
                function!("nvrtcGetSupportedArchs"),
            ];
            let (mut major, mut minor, mut count) = (0, 0, 0);
            version(&mut major, &mut minor);
            // NVRTC asks for this one by its bare name, and pip's 13.0 does not look in its own folder.
            let builtins = format!("libnvrtc-builtins.so.{major}.{minor}");
            mem::forget(Library::new(path.with_file_name(builtins)));
            count_known(&mut count);
            let mut known = vec![0; count.try_into().ok()?];
            list_known(known.as_mut_ptr());
            let nearest = known
                .into_iter()
                .filter(|&it| it <= generation as c_int)
                .max()?;
            // For a GPU that is newer than the compiler, the driver makes the machine code.
            let (kind, code) = match nearest == generation as c_int {
                true => (
                    "sm",
                    (function!("nvrtcGetCUBINSize"), function!("nvrtcGetCUBIN")),
                ),
                false => (
                    "compute",
                    (function!("nvrtcGetPTXSize"), function!("nvrtcGetPTX")),
                ),
            };
            let options = format!("--gpu-architecture={kind}_{nearest} {OPTIONS}");
            (LEAST_VERSION..=driver_version)
                .contains(&major)
                .then_some(Self {
                    create: function!("nvrtcCreateProgram"),
                    compile: function!("nvrtcCompileProgram"),
                    destroy: function!("nvrtcDestroyProgram"),
                    log: (
                        function!("nvrtcGetProgramLogSize"),
                        function!("nvrtcGetProgramLog"),
                    ),
                    code,
                    options: options
                        .split(' ')
                        .map(|it| CString::new(it).ok())
                        .collect::<Option<_>>()?,
                    identity: format!("NVRTC {major}.{minor}\n{options}"),
                })
        }
    }

    /// Its version and options.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// The code that the driver loads. The error is the compiler's log.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>, String> {
        let source = CString::new(source).map_err(|error| error.to_string())?;
        let options = Vec::from_iter(self.options.iter().map(|option| option.as_ptr()));
        let mut program = ptr::null_mut();
        // SAFETY: every text ends with a NUL, there are no headers, and each result is given room for its length.
        // The program is destroyed once, after its last use.
        unsafe {
            let name = c"kernels.cu".as_ptr();
            let made = (self.create)(
                &mut program,
                source.as_ptr(),
                name,
                0,
                ptr::null(),
                ptr::null(),
            );
            made.result().map_err(|error| error.to_string())?;
            let compiled =
                (self.compile)(program, options.len() as c_int, options.as_ptr()).result();
            let ((length, content), mut len) = (
                if compiled.is_ok() {
                    self.code
                } else {
                    self.log
                },
                0,
            );
            length(program, &mut len);
            let mut bytes = vec![0u8; len];
            let fetched = content(program, bytes.as_mut_ptr().cast()).result();
            (self.destroy)(&mut program);
            match compiled.and(fetched) {
                Ok(()) => Ok(bytes),
                Err(error) => {
                    let log = CStr::from_bytes_until_nul(&bytes)
                        .unwrap_or_default()
                        .to_string_lossy();
                    Err(format!("{}\n{error}", log.trim()))
                }
            }
        }
    }
}
