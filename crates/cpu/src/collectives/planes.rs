//! Runs the collectives that give a plane.

use pixgraph_ir::{
    BatchAxis, Collective, Scalar, Stop,
    collective::{bin_of_rank, equalize_table},
};

use super::{
    Workspace,
    bands::{Canvas, Workers},
    histogram,
    operands::Operands,
    project,
};

impl Workspace {
    /// Writes one picture of the plane.
    pub(super) fn fill_plane(
        &mut self,
        collective: &Collective,
        operands: Operands<'_>,
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        let (memory, picture, budget) = (operands.memory, operands.picture, workers.budget);
        match *collective {
            Collective::Mark(list, marker) => {
                canvas.bytes.fill(0);
                marker.rectangles(
                    operands.list(list),
                    picture,
                    canvas.extent,
                    budget,
                    |rect| {
                        for y in rect.y.iter() {
                            let start = y as usize * canvas.pitch + rect.x.start as usize;
                            canvas.bytes[start..][..rect.x.len()].fill(255);
                        }
                        Ok(())
                    },
                )?
            }
            Collective::Field { list, item, column } => {
                let value = operands.list(list).field(picture, item, column);
                Scalar::Float(value).store(canvas.element, canvas.bytes);
            }
            Collective::Fields(list) => {
                let item = operands.list(list).item(picture);
                for (bytes, &field) in canvas.bytes.as_chunks_mut().0.iter_mut().zip(item) {
                    *bytes = (field as f32).to_le_bytes();
                }
            }
            Collective::Length(list) => {
                let len = operands.list(list).items_of(picture).len();
                Scalar::Int(len as i128).store(canvas.element, canvas.bytes);
            }
            Collective::FrameNumber(_) => {
                let number =
                    operands.setting.first_picture + memory.owner(picture, BatchAxis::Given);
                Scalar::Int(number as i128).store(canvas.element, canvas.bytes);
            }
            Collective::Project(plane, projection) => {
                let spare = &mut self.packed[0];
                project::join(memory, plane, projection, spare, workers, canvas)?
            }
            _ => self.fill_from_planes(collective, operands, workers, canvas)?,
        }
        Ok(())
    }

    /// The same for the collectives that read one picture of each of their planes, and nothing else.
    fn fill_from_planes(
        &mut self,
        collective: &Collective,
        operands: Operands<'_>,
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        operands.with_rows(collective.planes(), &mut self.packed, |planes| {
            let (rows, both) = (planes[0], || [planes[0], planes[1]]);
            match *collective {
                Collective::Rank(_) => {
                    let found = bin_of_rank(rows.row(0), planes[1].row::<u32>(0)[1]);
                    canvas.bytes[..8].copy_from_slice(bytemuck::cast_slice(&found));
                }
                Collective::Histogram(_) => self.histogram.count(rows, workers, canvas),
                Collective::EqualizeTable(_, rule) => {
                    canvas.bytes[..256].copy_from_slice(&equalize_table(rows.row(0), rule))
                }
                Collective::OtsuLevel(_) => histogram::write_otsu_level(rows, canvas),
                Collective::TileTables(_, tiles) => {
                    histogram::write_tile_tables(rows, tiles, workers, canvas)
                }
                Collective::Integral(_) => self.integral.sum(rows, workers, canvas)?,
                Collective::Hysteresis(_) => self.hysteresis.trace(rows, workers, canvas)?,
                Collective::Label { diagonal, .. } => {
                    self.components.number(rows, diagonal, workers, canvas)?
                }
                Collective::Distance(_) => self.distance.measure(rows, workers, canvas)?,
                Collective::Watershed { diagonal, .. } => self.watershed.flood(
                    both(),
                    diagonal,
                    &mut self.sorter,
                    workers.budget,
                    canvas,
                )?,
                Collective::Median(_) => self.median.filter(rows, workers, canvas)?,
                Collective::Correlate(_) => self.correlate.correlate(both(), workers, canvas)?,
                Collective::Votes(_) => self.votes.count(both(), workers, canvas)?,
                _ => unreachable!("`{}` gives a list", collective.name()),
            }
            Ok(())
        })
    }
}
