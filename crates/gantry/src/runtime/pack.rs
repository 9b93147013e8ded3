//! `Array#pack` of fixnums. `UNDEF` means that the format or an element is of another kind.

use gantry_bytecode::Value;
use gantry_cruby::{ascii_bytes, binary_string, elements};

const MAX_PADDING: usize = 1 << 12;

pub extern "C" fn pack(array: Value, format: Value) -> Value {
    let mut packed = Vec::with_capacity(64 + elements(array).len());
    // An empty format gives another encoding.
    let format = ascii_bytes(format).filter(|format| !format.is_empty());
    format
        .and_then(|format| fill(&mut packed, format, elements(array)))
        .map_or(Value::UNDEF, |()| binary_string(&packed))
}

fn fill(packed: &mut Vec<u8>, mut format: &[u8], mut values: &[Value]) -> Option<()> {
    while let Some(&directive) = format.split_off_first() {
        let has_order = b"sSlLqQ".contains(&directive) && matches!(format.first(), Some(b'<' | b'>'));
        let order = if has_order { *format.split_off_first()? } else { directive };
        let digits = format.split_off(..format.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
        let count = match (digits, format) {
            ([], [b'*', ..]) => {
                format.split_off_first().filter(|_| !b"xX".contains(&directive)).map(|_| values.len())?
            }
            ([], _) => 1,
            _ => str::from_utf8(digits).ok()?.parse().ok()?,
        };
        let is_big_endian = matches!(order, b'>' | b'n' | b'N');
        let mut take = || values.split_off(..count);
        match directive {
            b'x' if count <= MAX_PADDING => packed.resize(packed.len() + count, 0),
            b'X' => packed.truncate(packed.len().checked_sub(count)?),
            b'c' | b'C' => append::<1>(packed, take()?, is_big_endian)?,
            b's' | b'S' | b'n' | b'v' => append::<2>(packed, take()?, is_big_endian)?,
            b'l' | b'L' | b'N' | b'V' => append::<4>(packed, take()?, is_big_endian)?,
            b'q' | b'Q' => append::<8>(packed, take()?, is_big_endian)?,
            _ => return None,
        }
    }
    Some(())
}

fn append<const WIDTH: usize>(packed: &mut Vec<u8>, values: &[Value], is_big_endian: bool) -> Option<()> {
    packed.reserve(WIDTH * values.len());
    for value in values {
        let mut bytes: [u8; WIDTH] = *value.as_fixnum()?.to_le_bytes().first_chunk()?;
        if is_big_endian {
            bytes.reverse();
        }
        packed.extend(bytes);
    }
    Some(())
}
