//! The value of a formula: exact while it is rational, and always as a double.
//!
//! A variable stands for a fixed number that follows from its name, so formulas that are the same
//! function have the same value. The `libm` crate gives the same bits on every processor.

use num_bigint::BigInt;
use num_rational::Ratio;

/// A fraction with longer terms is kept only as a double.
const MOST_BITS: u64 = 1 << 15;
/// The same for a power, which takes far fewer bytes to write.
const MOST_POWER_BITS: u64 = 1 << 12;
/// Doubles that differ by no more than this share of their size are the same value.
const ROUNDING: f64 = 1e-12;

#[derive(Clone)]
pub struct Number {
    /// A numerator and a denominator other than zero, which are not reduced.
    exact: Option<(BigInt, BigInt)>,
    near: f64,
    /// It has no variable.
    pub is_constant: bool,
    /// It is written as one number or fraction, with nothing left to work out.
    pub is_plain: bool,
}

impl Number {
    /// From digits with an optional point and exponent.
    pub fn literal(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = exponent.parse::<i16>().ok().filter(|it| it.unsigned_abs() < 1000)?;
        let shift = i32::from(exponent) - i32::try_from(fraction.len()).ok()?;
        let ten_to = |power: i32| BigInt::from(10).pow(power.max(0).unsigned_abs());
        let digits: BigInt = [whole, fraction].concat().parse().ok()?;
        let exact = Some((digits * ten_to(shift), ten_to(-shift)));
        Some(Self { exact, near: text.parse().ok()?, is_constant: true, is_plain: true })
    }

    pub fn named(name: &str) -> Self {
        let (near, is_constant) = match name {
            "pi" => (std::f64::consts::PI, true),
            "e" => (std::f64::consts::E, true),
            _ => (point(name), false),
        };
        Self { exact: None, near, is_constant, is_plain: false }
    }

    /// The trigonometric functions are never worked out, or a question that was only restated would
    /// have its answer's value.
    pub fn apply(&self, function: &str) -> Self {
        let (near, is_known) = match function {
            "ln" => (libm::log(self.near), true),
            "log" => (libm::log10(self.near), true),
            "exp" => (libm::exp(self.near), true),
            "sqrt" => (self.near.sqrt(), true),
            _ => (libm::atan(point(function) + self.near), false),
        };
        Self { exact: None, near, is_constant: self.is_constant && is_known, is_plain: false }
    }

    pub fn negated(&self) -> Self {
        let exact = self.exact.as_ref().map(|(top, bottom)| (-top, bottom.clone()));
        Self { exact, near: -self.near, ..*self }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.with(other, self.near + other.near, |(a, b), (c, d)| Some((a * d + c * b, b * d)))
    }

    pub fn times(&self, other: &Self) -> Self {
        self.with(other, self.near * other.near, |(a, b), (c, d)| Some((a * c, b * d)))
    }

    pub fn over(&self, other: &Self) -> Self {
        self.with(other, self.near / other.near, |(a, b), (c, d)| Some((a * d, b * c)))
    }

    pub fn to_the(&self, power: &Self) -> Self {
        self.with(power, libm::pow(self.near, power.near), |(a, b), (c, d)| {
            let power = i16::try_from(c).ok().filter(|_| *d == BigInt::from(1))?;
            let times = u32::from(power.unsigned_abs());
            let (a, b) = if power < 0 { (b, a) } else { (a, b) };
            let fits = a.bits().max(b.bits()) * u64::from(times) <= MOST_POWER_BITS;
            fits.then(|| (a.pow(times), b.pow(times)))
        })
    }

    pub fn percent(&self) -> Option<Self> {
        Some(Self { is_plain: self.is_plain, ..self.over(&Self::literal("100")?) })
    }

    fn with(&self, other: &Self, near: f64, exactly: Operation) -> Self {
        let both = self.exact.as_ref().zip(other.exact.as_ref());
        let exact =
            both.and_then(|(ours, theirs)| exactly(ours, theirs)).filter(|(top, bottom)| {
                top.bits() <= MOST_BITS && (1..=MOST_BITS).contains(&bottom.bits())
            });
        Self { exact, near, is_constant: self.is_constant && other.is_constant, is_plain: false }
    }

    pub fn is_at_most_one(&self) -> bool {
        self.near.abs() <= 1.0
    }

    pub fn is_sound(&self) -> bool {
        self.exact.is_some() || self.near.is_finite()
    }

    pub fn plain_spelling(&self) -> Option<String> {
        let (top, bottom) = self.exact.clone().filter(|_| self.is_plain)?;
        Some(Ratio::new(top, bottom).to_string())
    }

    pub fn equals(&self, key: &Self, tolerance: Option<f64>) -> bool {
        let (gap, size) = ((self.near - key.near).abs(), key.near.abs());
        let is_within = |tolerance: f64| gap <= tolerance + ROUNDING * (size + tolerance);
        if self.is_constant
            && key.is_constant
            && tolerance.is_some_and(|it| it > 0.0 && is_within(it))
        {
            return true;
        }
        match (&self.exact, &key.exact) {
            _ if key.is_plain && !self.is_plain => false,
            (Some((a, b)), Some((c, d))) => a * d == c * b,
            // However long, a decimal is not the root that it rounds.
            (Some((_, bottom)), None) if bottom.bits() > 10 => false,
            _ => self.is_constant == key.is_constant && size.is_finite() && gap <= ROUNDING * size,
        }
    }
}

type Operation = fn(&(BigInt, BigInt), &(BigInt, BigInt)) -> Option<(BigInt, BigInt)>;

/// Between 1 and 1.5, and unrelated to any other name's. The hash is 64-bit FNV-1a.
fn point(name: &str) -> f64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325, step);
    1.25 + libm::sin((hash % 1_000_003) as f64) / 4.0
}
