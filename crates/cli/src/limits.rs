//! The flags that adjust limits.

use pixgraph::{Error, Limits, Options};

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Pixels of one picture, in a file or at any node
    #[arg(long, value_name = "N", default_value_t = Limits::default().pixels)]
    max_pixels: usize,
    /// Bytes of the outputs, intermediates and state of one run [default: 32 GiB]
    #[arg(long, value_name = "N")]
    max_memory_bytes: Option<u64>,
    /// Bytes of one input file, or of its samples [default: 16 GiB]
    #[arg(long, value_name = "N")]
    max_file_bytes: Option<u64>,
    /// Bytes of the pipeline file
    #[arg(long, value_name = "N", default_value_t = Limits::default().graph_bytes)]
    max_graph_bytes: usize,
    /// Nodes of the graph
    #[arg(long, value_name = "N", default_value_t = Limits::default().nodes)]
    max_nodes: usize,
    /// Brackets within brackets, up to 128
    #[arg(long, value_name = "N", default_value_t = Limits::default().nesting)]
    max_nesting: usize,
    /// Bytes of one formula
    #[arg(long, value_name = "N", default_value_t = Limits::default().formula_bytes)]
    max_formula_bytes: usize,
    /// Side of a filter's window
    #[arg(long, value_name = "N", default_value_t = Limits::default().window)]
    max_window: usize,
    /// Bytes of the graph's instructions and tables
    #[arg(long, value_name = "N", default_value_t = Limits::default().program_bytes)]
    max_program_bytes: usize,
}

impl LimitFlags {
    pub fn of_graph(&self) -> Limits {
        let mut limits = Limits::default();
        limits.pixels = self.max_pixels;
        limits.graph_bytes = self.max_graph_bytes;
        limits.nodes = self.max_nodes;
        limits.nesting = self.max_nesting;
        limits.formula_bytes = self.max_formula_bytes;
        limits.window = self.max_window;
        limits.program_bytes = self.max_program_bytes;
        limits
    }

    pub fn of_files(&self) -> pixgraph_io::Limits {
        let defaults = pixgraph_io::Limits::default();
        pixgraph_io::Limits {
            max_pixels: self.max_pixels as u64,
            max_file_bytes: self.max_file_bytes.unwrap_or(defaults.max_file_bytes),
        }
    }

    pub fn apply(&self, mut options: Options) -> Options {
        if let Some(bytes) = self.max_memory_bytes {
            options = options.max_memory_bytes(bytes);
        }
        if let Some(bytes) = self.max_file_bytes {
            options = options.max_file_bytes(bytes);
        }
        options
    }
}

/// The flag for the limit of a graph that an error names. Other limits name their flags themselves.
pub fn flag_for(error: &anyhow::Error) -> Option<String> {
    let Error::Graph(error) = error.downcast_ref()? else {
        return None;
    };
    error.faults().iter().find_map(|fault| {
        let message = fault.message();
        let (limit, _) = message.split_once("the limit `")?.1.split_once('`')?;
        Some(format!("max-{}", limit.replace('_', "-")))
    })
}
