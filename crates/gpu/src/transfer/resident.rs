//! Copies to, from and between the tensors that stay on the device.

use pixgraph_ir::{DeviceBytes, Element, Shape, View, ViewMut};
use pixgraph_scheduler::DeviceError;

use super::Paired;
use crate::{
    Gpu,
    driver::Rows,
    fault::Result,
    layout::Layout,
    memory::Buffer,
    resident::resident,
    run::{Run, Terms},
};

impl Gpu {
    /// A copy of some bytes of the host.
    pub fn upload(&self, host: &[u8]) -> Result<DeviceBytes, DeviceError> {
        let buffer = self.work(|session| {
            let run = Run::new(session, Terms::default())?;
            let buffer = run.buffer(host.len())?;
            if !host.is_empty() {
                run.queue()
                    .write(&buffer, Rows::bytes(0..host.len()), host)?;
            }
            Ok(buffer)
        })?;
        Ok(resident(self, buffer))
    }

    /// Fills `host` with the bytes from `start` on, once they have been written.
    pub fn download(bytes: &DeviceBytes, start: usize, host: &mut [u8]) -> Result<(), DeviceError> {
        if host.is_empty() {
            return Ok(());
        }
        Self::of(bytes).work(|session| {
            let run = Run::new(session, Terms::default())?;
            let (buffer, rows) = (run.reads(bytes)?, Rows::bytes(start..start + host.len()));
            run.queue().read(buffer, rows, host)
        })
    }

    /// The pictures of some batches of one size and type, as one packed batch of this shape. The work goes to the
    /// caller's `queue`. With none, the host waits for it.
    pub fn concatenate(
        &self,
        parts: &[View<'_>],
        shape: Shape,
        queue: Option<usize>,
    ) -> Result<DeviceBytes, DeviceError> {
        let (element, layout) = (parts[0].element(), Layout::of_input(&parts[0]));
        self.work(|session| {
            let run = Run::new(session, Terms::on(queue))?;
            let (padded, mut start) = (
                run.buffer(layout.picture_bytes().saturating_mul(shape.batch()))?,
                0,
            );
            let mut placed = Vec::new();
            for &view in parts.iter().filter(|view| view.shape().batch() > 0) {
                placed.push(Paired {
                    view,
                    start,
                    layout,
                });
                start += layout.picture_bytes() * view.shape().batch();
            }
            super::upload(&run, &padded, placed)?;
            self.packed(&run, &padded, layout, (element, shape))
        })
    }

    /// The padded rows of a buffer of a run, as a packed tensor for its caller to keep.
    pub(crate) fn packed(
        &self,
        run: &Run,
        padded: &Buffer,
        layout: Layout,
        (element, shape): (Element, Shape),
    ) -> Result<DeviceBytes> {
        let is_packed = layout.pitch == layout.row_bytes
            && (shape.is_planar() || layout.rows == shape.height());
        if is_packed || shape.batch() == 0 {
            run.publish(padded);
            return Ok(resident(self, padded.clone()));
        }
        let bytes = resident(self, run.buffer(shape.packed_bytes(element)?)?);
        let view = ViewMut::of_device(View::on_device(
            &bytes,
            element,
            shape,
            0,
            shape.packed_strides(element),
        )?);
        super::download(run, padded, Paired::alone(view, layout))?;
        Ok(bytes)
    }
}
