//! The spellings of a number that formatters choose between.

/// `literal` in lower case, without idle zeros in its fraction and exponent. The base and the digits stay as written,
/// and so does the point, which makes a float of an integer in most languages.
pub fn spelling(literal: &str) -> String {
    let literal = literal.to_ascii_lowercase();
    if literal.starts_with("0x") {
        return literal;
    }
    let (mantissa, exponent) = literal.split_once('e').map_or((&*literal, None), |(left, right)| (left, Some(right)));
    let mut spelling = match mantissa.split_once('.') {
        Some((whole, fraction)) => {
            let digits = fraction.trim_end_matches(char::is_alphabetic);
            let whole = if whole.is_empty() { "0" } else { whole };
            format!("{whole}.{}{}", digits.trim_end_matches('0'), &fraction[digits.len()..])
        }
        None => mantissa.to_owned(),
    };
    if let Some(exponent) = exponent {
        spelling += if exponent.starts_with('-') { "e-" } else { "e" };
        spelling += exponent.trim_start_matches(['+', '-']).trim_start_matches('0');
    }
    spelling
}
