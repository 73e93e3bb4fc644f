//! Builds each kernel once: it is looked for in memory, then on disk.

use std::{
    collections::hash_map::Entry::{Occupied, Vacant},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use foldhash::HashMap;

use crate::{
    Dialect,
    codegen::Function,
    disk_cache::{DiskCache, digest},
    driver::{Context, Kernel, Program},
    fault::{Fault, Result},
    lock,
};

/// Past this many, generated kernels that no template uses are dropped from memory.
const MAX_GENERATED: usize = 512;

/// A file of hand-written kernels.
pub(crate) struct KernelFile {
    /// Its name, for messages.
    pub name: &'static str,
    /// Its text.
    pub source: &'static str,
}

/// Turns source into programs. It outlives a context.
pub(crate) struct Compiler {
    pub dialect: Dialect,
    disk: Option<DiskCache>,
    kernels_built: AtomicUsize,
}

impl Compiler {
    pub fn new(dialect: Dialect, disk: Option<DiskCache>) -> Self {
        let kernels_built = AtomicUsize::new(0);
        Self {
            dialect,
            disk,
            kernels_built,
        }
    }

    pub fn kernels_built(&self) -> usize {
        self.kernels_built.load(Ordering::Relaxed)
    }

    pub fn program(
        &self,
        context: &dyn Context,
        text: &str,
        kernels: usize,
        nodes: &str,
    ) -> Result<Box<dyn Program>> {
        let _span = tracing::info_span!("build", nodes).entered();
        let source = self.dialect.prelude() + text;
        let key = format!("{}\n{source}", context.compiler());
        let binary = self.disk.as_ref().and_then(|disk| disk.load(&key));
        if let Some(Ok(program)) = binary.map(|binary| context.load(&binary)) {
            return Ok(program);
        }
        let program = context.build(&source).map_err(|log| Fault::Build {
            nodes: nodes.to_owned(),
            log,
        })?;
        self.kernels_built.fetch_add(kernels, Ordering::Relaxed);
        if let Some(disk) = &self.disk
            && let Some(binary) = program.binary()
        {
            disk.store(&key, &binary);
        }
        Ok(program)
    }
}

/// The kernels of one context. A build holds the lock, so that threads do not repeat it.
pub(crate) struct KernelCache {
    compiler: Arc<Compiler>,
    generated: Mutex<HashMap<String, Arc<Kernel>>>,
    files: Mutex<HashMap<(&'static str, String), BuiltFile>>,
}

struct BuiltFile {
    program: Box<dyn Program>,
    kernels: HashMap<&'static str, Arc<Kernel>>,
}

impl KernelCache {
    pub fn new(compiler: Arc<Compiler>) -> Self {
        let (generated, files) = Default::default();
        Self {
            compiler,
            generated,
            files,
        }
    }

    /// A kernel for each function. Those that are new make one program, since a build has a fixed cost.
    pub fn generated(
        &self,
        context: &dyn Context,
        functions: &[&Function],
    ) -> Result<Vec<Arc<Kernel>>> {
        let name = |function: &Function| format!("group_{:016x}", digest(function.text.as_bytes()));
        let mut known = lock(&self.generated);
        if known.len() > MAX_GENERATED {
            known.retain(|_, kernel| Arc::strong_count(kernel) > 1);
        }
        let mut new = functions.to_vec();
        new.retain(|function| !known.contains_key(&function.text));
        new.sort_by_key(|function| &function.text);
        new.dedup_by_key(|function| &function.text);
        if !new.is_empty() {
            let text: String = new.iter().map(|f| f.named(&name(f))).collect();
            let nodes: Vec<_> = new.iter().map(|function| &*function.nodes).collect();
            let program = self
                .compiler
                .program(context, &text, new.len(), &nodes.join("; "))?;
            for function in new {
                let kernel = program.kernel(&name(function))?;
                known.insert(function.text.clone(), Arc::new(kernel));
            }
        }
        Ok(functions
            .iter()
            .map(|function| known[&function.text].clone())
            .collect())
    }

    /// A kernel of a file, which is built after the text `defines`.
    pub fn written(
        &self,
        context: &dyn Context,
        file: &KernelFile,
        defines: &str,
        name: &'static str,
    ) -> Result<Arc<Kernel>> {
        let mut files = lock(&self.files);
        let built = match files.entry((file.name, defines.to_owned())) {
            Occupied(entry) => entry.into_mut(),
            Vacant(entry) => {
                let text = format!("{defines}\n{}", file.source);
                let program = self.compiler.program(context, &text, 1, file.name)?;
                entry.insert(BuiltFile {
                    program,
                    kernels: HashMap::default(),
                })
            }
        };
        Ok(match built.kernels.entry(name) {
            Occupied(entry) => entry.get().clone(),
            Vacant(entry) => entry.insert(Arc::new(built.program.kernel(name)?)).clone(),
        })
    }
}
