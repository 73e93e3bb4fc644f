//! Writes an operation as an expression. Every dialect's prelude defines the functions that it calls.

use pixgraph_ir::Element;

use super::operation::{Operation, Sign, Ty};

/// `ty` is the type of the first operand, and `names` are names or literals.
pub(super) fn expression(operation: Operation, ty: Ty, names: &[&str]) -> String {
    use {Operation::*, Sign::*};

    let read = |sign: Sign, name: &str| match (sign, ty) {
        (Unsigned, _) => name.to_owned(),
        (Signed, Ty::U64) => format!("(long){name}"),
        (Signed, _) => format!("(int){name}"),
    };
    let all = |sign| {
        names
            .iter()
            .map(|name| read(sign, name))
            .collect::<Vec<_>>()
    };
    let infix = |symbol: &str, sign| all(sign).join(&format!(" {symbol} "));
    let call_as = |function: &str, sign| format!("{function}({})", all(sign).join(", "));
    let (call, first) = (|function| call_as(function, Unsigned), names[0]);
    match operation {
        Add => infix("+", Unsigned),
        Sub => infix("-", Unsigned),
        Mul => infix("*", Unsigned),
        And => infix("&", Unsigned),
        Or => infix("|", Unsigned),
        Xor => infix("^", Unsigned),
        Not => format!("!{first}"),
        Quotient(sign) => infix("/", sign),
        WideProduct => format!("(ulong){first} * {}", names[1]),
        ShiftRight(sign) => format!("{} >> {}", read(sign, first), names[1]),
        Min(sign) => call_as("min", sign),
        Max(sign) => call_as("max", sign),
        Clamp => call_as("clamp", Signed),
        AbsDiff(sign) => call_as("abs_diff", sign),
        AddSaturated(Signed) if ty == Ty::U64 => call("saturated_signed_sum"),
        SubSaturated(Signed) if ty == Ty::U64 => call("saturated_signed_difference"),
        AddSaturated(sign) => call_as("add_sat", sign),
        SubSaturated(sign) => call_as("sub_sat", sign),
        MulSaturated(Unsigned) => call("saturated_product"),
        MulSaturated(Signed) => call("saturated_signed_product"),
        Equal => infix("==", Unsigned),
        Greater(sign) => infix(">", sign),
        GreaterOrEqual(sign) => infix(">=", sign),
        Select => format!("{first} ? {} : {}", names[1], names[2]),
        Widen(sign) => read(sign, first),
        Narrow => format!("(uint){first}"),
        Concatenate => call("upsample"),
        ExtendByte => format!("(signed char){first}"),
        ExtendHalf => format!("(short){first}"),
        FloatOfBits => call("as_float"),
        BitsOfFloat => call("as_uint"),
        FromHalf => call("from_half"),
        ToHalf => call("to_half"),
        ToFloat(sign) => call_as("convert_float", sign),
        ToInt(element) => to_int(element, first),
        Negate => format!("as_float(as_uint({first}) ^ 0x80000000u)"),
        Abs => call("fabs"),
        Floor => call("floor"),
        SquareRoot => call("square_root"),
        Divide => call("divide"),
        Fma => call("fma"),
        Replicate => call("replicate"),
        Reflect => call("reflect"),
        Reflect101 => call("reflect101"),
        Wrap => call("wrap"),
        PackBytes => call("pack_bytes"),
        PackHalves => call("pack_halves"),
        Permute => call("permute"),
        BytesFrom => call("bytes_from"),
        AbsDiff4 => call("abs_diff4"),
        Dot4 => call("dot4"),
        Dot2Low => call("dot2_low"),
        Dot2High => call("dot2_high"),
        DotHalves => call("dot_halves"),
        MinHalves => call("min_halves"),
        MaxHalves => call("max_halves"),
        Opaque => call("OPAQUE"),
        SharedProduct => call("shared_product"),
    }
}

/// Some drivers turn NaN into the least value of a signed type, so it is tested for.
fn to_int(element: Element, value: &str) -> String {
    let unsigned = if element.is_signed() { "" } else { "u" };
    let name = ["char", "short", "int", "long"][element.size().ilog2() as usize];
    let converted = format!("convert_{unsigned}{name}_sat_rte({value})");
    match element {
        Element::U8 | Element::U16 => converted,
        _ => format!("isnan({value}) ? 0 : {converted}"),
    }
}
