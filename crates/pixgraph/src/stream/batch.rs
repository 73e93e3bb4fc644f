//! Joins small frames into one run, and takes its results apart.

use pixgraph_io::Pool;

use super::loaded::Loaded;
use crate::{Error, Frame, Output, Outputs, Tensor};

/// Whether all frames have inputs of the same kinds, types and sizes, and all have been decoded.
pub(super) fn can_stack(frames: &[Loaded<'_>]) -> bool {
    let spec = |input: &Frame| input.view().spec();
    let mut inputs = frames.iter().flat_map(|frame| &frame.inputs);
    inputs.all(|input| input.view().jpeg().is_none())
        && (frames.windows(2))
            .all(|pair| (pair[0].inputs.iter().map(spec)).eq(pair[1].inputs.iter().map(spec)))
}

/// Each input of these frames, as a batch.
pub(super) fn stack(frames: &[Loaded<'_>], pool: &Pool) -> Result<Vec<Frame>, Error> {
    let stack_plane = |input: usize, plane: usize| {
        let first = &frames[0].inputs[input].planes[plane];
        let mut stacked = pool.tensor(first.element(), first.shape().with_batch(frames.len()))?;
        for (room, frame) in stacked
            .bytes_mut()
            .chunks_exact_mut(first.bytes().len())
            .zip(frames)
        {
            room.copy_from_slice(frame.inputs[input].planes[plane].bytes());
        }
        Ok(stacked)
    };
    let inputs = frames[0].inputs.iter().enumerate().map(|(input, first)| {
        let planes = (0..first.planes.len()).map(|plane| stack_plane(input, plane));
        Ok(Frame::new(
            first.kind,
            planes.collect::<Result<_, Error>>()?,
        ))
    });
    inputs.collect()
}

/// The results of each of `count` frames, from those of their batch.
pub(super) fn split(batch: Outputs, count: usize, pool: &Pool) -> Result<Vec<Outputs>, Error> {
    let mut frames = vec![Outputs::default(); count];
    for (name, output) in batch.named {
        let each: Result<Vec<_>, Error> = match output {
            Output::Tensor(all) => (0..count)
                .map(|n| picture(&all, n, pool).map(Output::Tensor))
                .collect(),
            Output::Tensors(each) => Ok(each.into_iter().map(Output::Tensor).collect()),
            Output::DeviceTensor(_) | Output::DeviceTensors(_) => {
                unreachable!("a stream's frames are on the host")
            }
            Output::List(all) => (0..count)
                .map(|n| all.picture(n).map(Output::List).map_err(Error::stopped))
                .collect(),
        };
        for (frame, output) in frames.iter_mut().zip(each?) {
            frame.named.push((name.clone(), output));
        }
    }
    Ok(frames)
}

fn picture(batch: &Tensor, n: usize, pool: &Pool) -> Result<Tensor, Error> {
    let mut picture = pool.tensor(batch.element(), batch.shape().without_batch())?;
    let len = picture.bytes().len();
    picture
        .bytes_mut()
        .copy_from_slice(&batch.bytes()[n * len..][..len]);
    Ok(picture)
}
