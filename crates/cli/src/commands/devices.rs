//! `pixgraph devices`

use pixgraph::DeviceInfo;
use serde_json::{Value, json};

use crate::console;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    let devices = pixgraph::devices();
    if args.json {
        return console::print(format_args!(
            "{:#}",
            Value::from_iter(devices.iter().map(object))
        ));
    }
    let heading = ["device", "kind", "units", "memory", "name", "driver"].map(String::from);
    let rows = [heading].into_iter().chain(devices.iter().map(row));
    console::print(console::table(rows.collect()))
}

fn object(info: &DeviceInfo) -> Value {
    json!({
        "device": info.device.to_string(),
        "name": info.name,
        "driver": info.driver,
        "is_gpu": info.is_gpu,
        "compute_units": info.compute_units,
        "memory_bytes": info.memory_bytes,
        "keeps_denormals": info.keeps_denormals,
    })
}

fn row(info: &DeviceInfo) -> [String; 6] {
    let gibibytes = |bytes| format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30));
    let warning = if info.keeps_denormals {
        ""
    } else {
        " (flushes denormals)"
    };
    [
        info.device.to_string(),
        if info.is_gpu { "GPU" } else { "CPU" }.to_owned(),
        info.compute_units.to_string(),
        info.memory_bytes.map_or_else(String::new, gibibytes),
        info.name.clone(),
        format!("{}{warning}", info.driver),
    ]
}
