//! Safe access to the pictures of a run's planes, for the collectives.

use std::{marker::PhantomData, ops::Range};

use pixgraph_ir::{Budget, Element, Extent, Plane, PlaneId, Reused, Sample, Scalar, Stop};
use pixgraph_scheduler::Home;

use super::Memory;
use crate::{place::Place, routines::copy_strided};

impl Memory<'_> {
    /// The element of a plane that is nearest to `[x, y]`. `picture` counts along the plane's own batch axis.
    pub(crate) fn sample(&self, plane: PlaneId, picture: usize, [x, y]: [i64; 2]) -> Scalar {
        let Plane {
            extent, element, ..
        } = self.plan.program().planes[plane];
        assert!(Some(self.plan.home(plane)) != self.lent && picture < self.pictures_of(plane));
        let inside = |at: i64, len: usize| at.clamp(0, len as i64 - 1) as isize;
        let Place { start, row, column } = self.place_of_own(plane, picture);
        let start = start
            .wrapping_offset(inside(x, extent.width) * column + inside(y, extent.height) * row);
        // SAFETY: the place has this element, and this step does not write it.
        Scalar::load(element, unsafe {
            std::slice::from_raw_parts(start, element.size())
        })
    }

    /// A picture of a plane that the current step reads, counted along the plane's own batch axis. If its
    /// elements are not side by side, they are packed into `spare`.
    pub(crate) fn rows<'s>(
        &'s self,
        plane: PlaneId,
        picture: usize,
        spare: &'s mut Reused<u64>,
        budget: &Budget,
    ) -> Result<Picture<'s>, Stop> {
        let Plane {
            extent, element, ..
        } = self.plan.program().planes[plane];
        assert!(Some(self.plan.home(plane)) != self.lent && picture < self.pictures_of(plane));
        let mut place = self.place_of_own(plane, picture);
        if place.column != element.size() as isize && extent.width > 1 {
            let (size, row_bytes) = (element.size(), extent.width * element.size());
            spare.resize((row_bytes * extent.height).div_ceil(8), 0, budget)?;
            let spare = bytemuck::cast_slice_mut::<u64, u8>(spare);
            let rows = spare.chunks_exact_mut(row_bytes).take(extent.height);
            for (y, packed) in rows.enumerate() {
                budget.check_at(y, extent.width)?;
                let from = place.start.wrapping_offset(y as isize * place.row);
                // SAFETY: the place has this row, and `packed` has room for it.
                unsafe {
                    copy_strided(from, place.column, packed.as_mut_ptr(), size, extent.width)
                };
            }
            (place.start, place.row) = (spare.as_mut_ptr(), row_bytes as isize);
        }
        Ok(Picture {
            place,
            extent,
            element,
            memory: PhantomData,
        })
    }

    /// Lends `work` one picture of a plane for a collective to fill, and gives it the bytes from row to
    /// row. In scratch the last row is as long as that too; in an output, `work` must leave the gaps
    /// between rows alone. It may read any plane that lies elsewhere.
    pub(crate) fn fill<T>(
        &mut self,
        plane: PlaneId,
        picture: usize,
        work: impl FnOnce(&Self, &mut [u8], usize) -> T,
    ) -> T {
        let (home, place) = (self.plan.home(plane), self.place(plane, picture));
        let Plane {
            extent, element, ..
        } = self.plan.program().planes[plane];
        let pitch = place.row as usize;
        let last_row = match home {
            Home::Scratch(_) => pitch,
            Home::Output { .. } if place.column == element.size() as isize => {
                extent.width * element.size()
            }
            _ => unreachable!("collectives write to scratch, or to an output of one channel"),
        };
        assert!(picture < self.pictures_of(plane));
        self.lent = Some(home);
        let len = pitch * (extent.height - 1) + last_row;
        // SAFETY: the picture is this long. No earlier `Picture` outlives `&mut self`, and `rows` refuses a
        // buffer that is lent.
        let bytes = unsafe { std::slice::from_raw_parts_mut(place.start, len) };
        let result = work(self, bytes, pitch);
        self.lent = None;
        result
    }
}

/// One picture of a plane, to be read.
#[derive(Clone, Copy)]
pub(crate) struct Picture<'a> {
    place: Place,
    pub extent: Extent,
    pub element: Element,
    memory: PhantomData<&'a [u8]>,
}

// SAFETY: it stands for a shared borrow of bytes.
unsafe impl Send for Picture<'_> {}
// SAFETY: as above.
unsafe impl Sync for Picture<'_> {}

impl<'a> Picture<'a> {
    /// The bytes of a row.
    #[inline]
    pub(crate) fn bytes(&self, y: usize) -> &'a [u8] {
        assert!(y < self.extent.height);
        let start = self
            .place
            .start
            .wrapping_offset(y as isize * self.place.row);
        // SAFETY: the place has this row with its elements side by side, and this step does not write it.
        unsafe { std::slice::from_raw_parts(start, self.extent.width * self.element.size()) }
    }

    /// A row, as any type of the elements' size.
    #[inline]
    pub(crate) fn row<T: Sample>(&self, y: usize) -> &'a [T] {
        debug_assert_eq!(size_of::<T>(), self.element.size());
        bytemuck::cast_slice(self.bytes(y))
    }

    /// The elements of some rows: one slice if the rows have no gaps between them, and else one for each.
    #[inline]
    pub(crate) fn slices<T: Sample>(self, rows: Range<usize>) -> impl Iterator<Item = &'a [T]> {
        assert!(rows.end <= self.extent.height);
        let row_bytes = self.extent.width * self.element.size();
        let together = if self.place.row == row_bytes as isize {
            rows.len().max(1)
        } else {
            1
        };
        rows.step_by(together).map(move |y| {
            let start = self
                .place
                .start
                .wrapping_offset(y as isize * self.place.row);
            // SAFETY: as in `bytes`, for rows that follow each other in one piece of memory.
            bytemuck::cast_slice(unsafe { std::slice::from_raw_parts(start, together * row_bytes) })
        })
    }
}
