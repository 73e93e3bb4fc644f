//! Adds the columns of a survey to a copy of its list.

use pixgraph_ir::{
    Element,
    collective::{Finding, Flow, Survey},
};

use super::{Collector, Target, items::singles_among, list::DeviceList};
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, Kernels, Work, kernel_file},
};

fn sample_type(planes: &[DevicePlane]) -> String {
    let name = match planes.first().map(|plane| plane.layout.element) {
        Some(Element::U16) => "ushort",
        Some(Element::F32) => "float",
        _ => "uchar",
    };
    format!("#define SAMPLE {name}")
}

impl Collector<'_> {
    pub(super) fn survey(
        &self,
        survey: &Survey,
        planes: &[DevicePlane],
        target: Target,
    ) -> Result<DeviceList> {
        let (from, other) = (
            self.earlier(survey.list),
            self.earlier(survey.other.unwrap_or(survey.list)),
        );
        let list = self.take(from, None, from.starts.clone(), target)?;
        let own = [&list.args()[..], &[Arg::U32(from.columns.len() as u32)]].concat();
        let (plane, others) = (Vec::from_iter(planes.iter().map(Arg::Plane)), other.args());
        let other_columns = Arg::U32(other.columns.len() as u32);
        let (name, share, rest) = match survey.finding {
            Finding::Flow(flow) => {
                return self
                    .flow(flow, planes, &own, list.starts.capacity)
                    .map(|()| list);
            }
            Finding::Gradients(radius) => {
                ("sum_gradients", 1, vec![plane[0], Arg::U32(radius as u32)])
            }
            Finding::Centroid => ("sum_disc", 1, plane),
            Finding::Comparisons => ("compare_pairs", 8, [&plane[..], &others].concat()),
            Finding::Nearest => ("find_nearest", 1, [&others[..], &[other_columns]].concat()),
            Finding::Pick => (
                "pick_items",
                1,
                [&others[..], &[other_columns, singles_among(other.columns)]].concat(),
            ),
        };
        let kernels = Kernels {
            file: kernel_file!("survey.cl" after "lists.cl"),
            defines: sample_type(planes),
        };
        kernels.launch(
            self.run,
            name,
            Work::Items(1, share * list.starts.capacity),
            &[&own, &rest],
        )?;
        Ok(list)
    }

    fn flow(
        &self,
        flow: Flow,
        planes: &[DevicePlane],
        list: &[Arg<'_>],
        points: usize,
    ) -> Result<()> {
        let defines = format!("{}\n#define SIDE {}", sample_type(planes), flow.window);
        let kernels = Kernels {
            file: kernel_file!("flow.cl" after "lists.cl"),
            defines,
        };
        for (turn, (level, both)) in planes.chunks(2).enumerate().rev().enumerate() {
            let numbers = [
                level as u32,
                (turn == 0).into(),
                flow.iterations,
                flow.least_step.to_bits(),
                flow.least_eigenvalue.to_bits(),
            ];
            let args = [
                list,
                &[Arg::Plane(&both[0]), Arg::Plane(&both[1])],
                &numbers.map(Arg::U32),
            ];
            kernels.launch(
                self.run,
                "follow_points",
                Work::Groups(1, points, flow.window.next_multiple_of(32)),
                &args,
            )?;
        }
        Ok(())
    }
}
