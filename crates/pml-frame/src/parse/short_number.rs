//! The numbers that fill most files, parsed a machine word at a time.
//!
//! Each function loads the word that ends where the cell ends, so the last digit is always in the
//! top byte and no branch depends on the length. `None` means "ask the full parser".

const ZEROS: u128 = u128::from_ne_bytes([b'0'; 16]);
const HIGH_BITS: u128 = u128::from_ne_bytes([0x80; 16]);
const ABOVE_NINE: u128 = u128::from_ne_bytes([0x76; 16]);

/// `LAST[n]` covers the last `n` bytes of a word.
const LAST: [u128; 17] = {
    let mut masks = [0; 17];
    let mut bytes = 1;
    while bytes <= 16 {
        masks[bytes] = u128::MAX << (8 * (16 - bytes));
        bytes += 1;
    }
    masks
};

/// `SCALES[n]` is 10^n, and `SCALES[16 + n]` its negative. Looking the sign up avoids a branch that
/// real data makes unpredictable.
const SCALES: [f64; 32] = {
    let mut scales = [0.0; 32];
    let mut places = 0;
    while places < 16 {
        scales[places] = 10_u64.pow(places as u32) as f64;
        scales[16 + places] = -scales[places];
        places += 1;
    }
    scales
};

/// The value of eight digits from 0 to 9, the most significant in the lowest byte.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// `text[start..end]` if it is one to eight digits without padding zeros.
#[inline(always)]
pub(crate) fn unsigned(text: &[u8], start: usize, end: usize) -> Option<f64> {
    const SMALLEST: [u64; 8] = [0, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
    let last = (end - start).wrapping_sub(1);
    let smallest = *SMALLEST.get(last)?;
    let word = u64::from_le_bytes(*text.get(..end)?.last_chunk()?);
    let digits = (word ^ ZEROS as u64) & (u64::MAX << (56 - 8 * last));
    let others = (digits.wrapping_add(ABOVE_NINE as u64) | digits) & HIGH_BITS as u64;
    let value = eight_digits(digits);
    (others == 0 && value >= smallest).then_some(f64::from(value as u32))
}

/// `text[start..end]` if it is an optional minus and 2 to 16 characters: digits and one `mark`.
///
/// Up to 15 digits and their power of ten are both exact in an `f64`, so one division rounds
/// correctly.
#[inline(always)]
pub(crate) fn decimal(text: &[u8], start: usize, end: usize, mark: u8) -> Option<f64> {
    let negative = *text.get(start)? == b'-';
    let len = (end - start).wrapping_sub(usize::from(negative));
    if !(2..=16).contains(&len) {
        return None;
    }
    let word = u128::from_le_bytes(*text.get(..end)?.last_chunk()?);
    let digits = (word ^ ZEROS) & LAST[len];
    let others = (digits.wrapping_add(ABOVE_NINE) | digits) & HIGH_BITS;
    if others == 0 || others & (others - 1) != 0 {
        return None;
    }
    let places = (others.leading_zeros() / 8) as usize & 15;
    if text[end - 1 - places] != mark {
        return None;
    }
    let digits = (digits & LAST[places]) | ((digits & !LAST[places + 1]) << 8);
    let whole = eight_digits(digits as u64) * 100_000_000 + eight_digits((digits >> 64) as u64);
    Some(whole as i64 as f64 / SCALES[16 * usize::from(negative) + places])
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn agree_with_the_standard_parser(
            before in "[0-9.,é-]{16}",
            cell in "-?[0-9]{0,9}[.]?[0-9]{0,9}|[0-9./:eé -]{0,8}",
        ) {
            let text = format!("{before}{cell},");
            let start = before.len();
            let end = text.len() - 1;
            let expected = cell.parse::<f64>().ok().map(f64::to_bits);
            let body = cell.strip_prefix('-').unwrap_or(&cell);
            let digits = body.bytes().filter(u8::is_ascii_digit).count();

            let short = (1..=15).contains(&digits) && body.len() == digits + 1 && body.contains('.');
            let found = decimal(text.as_bytes(), start, end, b'.').map(f64::to_bits);
            prop_assert_eq!(found, expected.filter(|_| short));

            let short = digits == cell.len() && digits <= 8 && (digits == 1 || !cell.starts_with('0'));
            let found = unsigned(text.as_bytes(), start, end).map(f64::to_bits);
            prop_assert_eq!(found, expected.filter(|_| short));
        }
    }
}
