//! Groups the pages of a file into frames, along axes that are known.

/// The pages of one frame, by their positions in the file: one for each channel.
pub type Frame = Vec<usize>;

/// The pages of a file, in frames.
pub struct Frames {
    pub frames: Vec<Frame>,
    /// What the frames do not show of the file's axes.
    pub warning: Option<String>,
}

impl Frames {
    /// A frame for each page. `because` says what is wrong with the file's description, and makes a warning.
    pub fn page_by_page(pages: usize, because: Option<&str>) -> Self {
        let warning = |why| format!("its description {why}, so each page is read as a frame");
        Self {
            frames: (0..pages).map(|page| vec![page]).collect(),
            warning: because.map(warning),
        }
    }

    /// The frames of pages that follow `axes`, slowest first. Gives nothing if the counts differ.
    pub fn along(axes: &[(char, usize)], pages: usize) -> Option<Self> {
        let count = |axes: &[(char, usize)]| {
            (axes.iter()).try_fold(1usize, |count, &(_, len)| count.checked_mul(len))
        };
        count(axes).filter(|&count| count == pages)?;
        let (channels, step) = match axes.iter().position(|&(name, _)| name == 'C') {
            Some(at) => (axes[at].1, count(&axes[at + 1..])?),
            None => (1, 1),
        };
        let firsts = (0..pages).filter(|page| page / step % channels == 0);
        let frame = |first| (0..channels).map(|n| first + n * step).collect();
        Some(Self {
            frames: firsts.map(frame).collect(),
            warning: flattening(axes),
        })
    }
}

/// A warning if more than one of `axes`, slowest first, goes into the sequence of frames.
pub fn flattening(axes: &[(char, usize)]) -> Option<String> {
    let in_frames = axes.iter().filter(|&&(name, len)| name != 'C' && len > 1);
    let names: Vec<_> = in_frames
        .map(|&(name, len)| match name {
            'T' => format!("{len} times"),
            'Z' => format!("{len} slices"),
            _ => len.to_string(),
        })
        .collect();
    (names.len() > 1).then(|| {
        let names = names.join(" by ");
        format!("its axes of {names} are read as one sequence of frames, in the order of the file")
    })
}
