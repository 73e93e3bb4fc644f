//! The rules that hold for a program.

use crate::{Border, Instr, PlaneId, Program, Range};

impl Program {
    /// Checks the rules that back ends rely on, and names the first that is broken.
    pub fn verify(&self) -> Result<(), String> {
        for (id, plane) in self.planes.iter() {
            let fits = |range: Range| range.fits(plane.element);
            if !plane.ty.range().map_or(plane.element.is_float(), fits) {
                return Err(format!("{id} does not fit {}", plane.element));
            }
            let instrs = plane.body().map_or(&[][..], |body| body.instrs.values());
            for instr in instrs {
                self.verify_read(id, instr)?;
            }
        }
        Ok(())
    }

    fn verify_read(&self, stage: PlaneId, instr: &Instr) -> Result<(), String> {
        let Some((source, border)) = instr.source() else {
            return Ok(());
        };
        if source >= stage {
            return Err(format!("{stage} reads the later plane {source}"));
        }
        let [own, read] = [stage, source].map(|plane| self.planes[plane].batch_axis);
        if self.finer_axis(own, read) != Some(own) {
            return Err(format!(
                "the pictures of {stage} have no owners in {source}"
            ));
        }
        let whole = self.planes[source].extent.rect();
        match instr.footprint(self.planes[stage].extent.rect(), self) {
            Some(read) if border == Border::Inside && whole.union(read) != whole => {
                Err(format!("{stage} reads outside {source} with no border"))
            }
            _ => Ok(()),
        }
    }
}
