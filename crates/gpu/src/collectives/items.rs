//! Lists that are made of the items of another, or of those that the run is given.

use pixgraph_ir::{
    Column, ColumnType, Element, Scalar,
    collective::{Formulas, Leaf, Rows},
};

use super::{Collector, Target, list::DeviceList, starts::Starts};
use crate::{
    fault::{Fault, Result},
    memory::Buffer,
    run::{Arg, DevicePlane, GROUP_ITEMS, Kernels, Work, kernel_file},
    transfer::staging,
};

pub(super) static ITEMS: Kernels =
    Kernels::plain(kernel_file!("items.cl" after "lists.cl", "doubles.cl"));
static BOXES: Kernels = Kernels::plain(kernel_file!("boxes.cl" after "lists.cl"));

/// The bytes of a `PLANE` among the arguments, and of those that `formulas.cl` always has.
const PLANE_BYTES: usize = 40;
const FIXED_BYTES: usize = 48;

/// The kinds of number of `items.cl`.
const WHOLE: u32 = 0;
const SINGLE: u32 = 1;
const DOUBLE: u32 = 2;

impl Collector<'_> {
    pub(super) fn rows(
        &self,
        plane: &DevicePlane,
        rows: &Rows,
        target: Target,
    ) -> Result<DeviceList> {
        let (run, height) = (self.run, plane.extent.height);
        let (starts, source) = if rows.is_packed {
            let counts = run.temporary(4 * self.pictures)?;
            let args = [
                Arg::Plane(plane),
                Arg::word(self.pictures),
                Arg::Buffer(&counts),
            ];
            ITEMS.launch(run, "count_rows", Work::Items(1, self.pictures), &[&args])?;
            (
                self.bounded_starts(&counts, height - 1, usize::MAX)?,
                DOUBLE,
            )
        } else {
            (
                self.even_starts(height)?,
                if plane.layout.element == Element::F32 {
                    SINGLE
                } else {
                    WHOLE
                },
            )
        };
        let kinds = target.columns.iter().map(|column| match column.ty() {
            ColumnType::Int => WHOLE,
            ColumnType::F32 => SINGLE,
            _ => DOUBLE,
        });
        let table = Vec::from_iter(
            rows.picks
                .iter()
                .zip(kinds)
                .map(|(&pick, kind)| [pick as u32, kind]),
        );
        let table = staging::new_buffer(run, bytemuck::cast_slice(&table))?;
        let list = self.new_list(target, starts)?;
        let args = [
            &[Arg::Plane(plane), Arg::U32(source)][..],
            &list.args(),
            &[Arg::Buffer(&table), Arg::word(rows.picks.len())],
        ];
        ITEMS.launch(
            run,
            "read_rows",
            Work::Items(1, list.starts.capacity),
            &args,
        )?;
        Ok(list)
    }

    pub(super) fn compute(
        &self,
        formulas: &Formulas,
        planes: &[DevicePlane],
        target: Target,
    ) -> Result<DeviceList> {
        let numbers = formulas
            .leaves
            .values()
            .iter()
            .filter_map(|leaf| match *leaf {
                Leaf::Number(number) => Some(Arg::U32(Scalar::bits(number, Element::F32) as u32)),
                Leaf::Column(_) => None,
            });
        let needed = FIXED_BYTES + PLANE_BYTES * planes.len() + 4 * numbers.clone().count();
        let there = self.template.device.dialect().argument_bytes;
        if needed > there {
            return Err(Fault::Refused(format!(
                "{needed} bytes of arguments where there are {there}"
            )));
        }
        let kernels = Kernels {
            file: kernel_file!("formulas.cl" after "lists.cl", "doubles.cl"),
            defines: self.template.formulas[target.id].clone(),
        };
        let from = self.earlier(formulas.list);
        let list = self.new_list(target, from.starts.clone())?;
        let more = Vec::from_iter(planes.iter().map(Arg::Plane).chain(numbers));
        let args = [&from.args()[..], &list.args()[..2], &more];
        kernels.launch(
            self.run,
            "compute_columns",
            Work::Items(1, list.starts.capacity),
            &args,
        )?;
        Ok(list)
    }

    pub(super) fn keep(
        &self,
        from: &DeviceList,
        limit: Option<usize>,
        target: Target,
    ) -> Result<DeviceList> {
        self.choose_items(from, limit, target, |work, results| {
            let args = [
                &from.args()[..],
                &[Arg::word(target.columns.len())],
                results,
            ];
            ITEMS.launch(self.run, "choose_flagged", work, &args)
        })
    }

    pub(super) fn suppress(
        &self,
        from: &DeviceList,
        limit: Option<usize>,
        target: Target,
    ) -> Result<DeviceList> {
        let (mut keys, column) = (
            self.keys(from.starts.clone())?,
            Arg::word(target.columns.len()),
        );
        let work = Work::Items(1, from.starts.capacity);
        BOXES.launch(
            self.run,
            "key_boxes",
            work,
            &[&from.args(), &[column, Arg::Buffer(&keys.buffer)]],
        )?;
        self.sort(&mut keys)?;
        self.choose_items(from, limit, target, |work, results| {
            let args = [
                &from.args()[..],
                &[column, Arg::Buffer(&keys.buffer)],
                results,
            ];
            BOXES.launch(self.run, "choose_boxes", work, &args)
        })
    }

    /// The items that a kernel chooses. Its last arguments are `most`, `positions` and `counts`.
    fn choose_items(
        &self,
        from: &DeviceList,
        limit: Option<usize>,
        target: Target,
        choose: impl FnOnce(Work, &[Arg<'_>]) -> Result<()>,
    ) -> Result<DeviceList> {
        let (positions, counts) = (
            self.run.temporary(4 * from.starts.capacity)?,
            self.run.temporary(4 * self.pictures)?,
        );
        let most = from.starts.longest.min(limit.unwrap_or(usize::MAX));
        choose(
            Work::Groups(self.pictures, 1, GROUP_ITEMS),
            &[
                Arg::word(most),
                Arg::Buffer(&positions),
                Arg::Buffer(&counts),
            ],
        )?;
        self.take(
            from,
            Some(&positions),
            self.bounded_starts(&counts, most, from.starts.capacity)?,
            target,
        )
    }

    /// The items at some positions, or else all, with the first columns that the two lists share.
    pub(super) fn take(
        &self,
        from: &DeviceList,
        positions: Option<&Buffer>,
        starts: Starts,
        target: Target,
    ) -> Result<DeviceList> {
        let list = self.new_list(target, starts)?;
        let chosen = [
            Arg::Buffer(positions.unwrap_or(&from.values)),
            Arg::word(positions.is_some().into()),
        ];
        let columns = &target.columns[..target.columns.len().min(from.columns.len())];
        self.copy_columns(
            "take_items",
            &[&from.args()[..], &chosen].concat(),
            &list,
            columns,
        )?;
        Ok(list)
    }

    pub(super) fn concat(
        &self,
        [a, b]: [&DeviceList; 2],
        limit: Option<usize>,
        target: Target,
    ) -> Result<DeviceList> {
        let counts = self.run.temporary(4 * self.pictures)?;
        ITEMS.launch(
            self.run,
            "count_both",
            Work::Items(1, self.pictures),
            &[&a.starts.args(), &b.starts.args(), &[Arg::Buffer(&counts)]],
        )?;
        let most = (a.starts.longest + b.starts.longest).min(limit.unwrap_or(usize::MAX));
        let list = self.new_list(
            target,
            self.bounded_starts(&counts, most, a.starts.capacity + b.starts.capacity)?,
        )?;
        self.copy_columns(
            "take_both",
            &[a.args(), b.args()].concat(),
            &list,
            target.columns,
        )?;
        Ok(list)
    }

    /// Launches a kernel that fills up to 64 of the first columns of `to`, as often as they need.
    fn copy_columns(
        &self,
        name: &'static str,
        sources: &[Arg<'_>],
        to: &DeviceList,
        columns: &[Column],
    ) -> Result<()> {
        (0..)
            .step_by(64)
            .zip(columns.chunks(64))
            .try_for_each(|(first, columns)| {
                let args = [
                    sources,
                    &to.args(),
                    &[
                        Arg::word(first),
                        Arg::word(columns.len()),
                        singles_among(columns),
                    ],
                ];
                ITEMS.launch(self.run, name, Work::Items(1, to.starts.capacity), &args)
            })
    }

    pub(super) fn lengths(&self, list: &DeviceList, result: &DevicePlane) -> Result<()> {
        ITEMS.launch(
            self.run,
            "write_lengths",
            Work::Items(1, self.pictures),
            &[&list.starts.args(), &[Arg::Plane(result)]],
        )
    }
}

/// A bit for each of up to 64 columns that is F32.
pub(super) fn singles_among(columns: &[Column]) -> Arg<'static> {
    Arg::U64(columns.iter().rev().fold(0, |bits, column| {
        bits << 1 | u64::from(column.ty() == ColumnType::F32)
    }))
}
