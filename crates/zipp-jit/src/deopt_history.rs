//! Why optimized code has deoptimized at one instruction. The next compilation drops only those speculations.

/// The speculation that an eager deopt disproves.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DeoptReason {
    /// The instruction had never run, so it was not compiled.
    Unreached,
    NotInt32,
    NotNumber,
    /// An arithmetic result was too large, fractional or -0.
    Overflow,
    /// A value had another type, cell kind or class.
    Type,
    /// A value was not the constant seen so far, such as a call's target.
    Identity,
    Shape,
    ElementsKind,
    OutOfBounds,
    /// An integer other than an index was outside its expected range.
    Range,
    Hole,
    /// A guard failed that tests an element both for a hole and for its type.
    HoleOrType,
    /// A binding was uninitialized, a lazy property did not exist yet, or a fast path did not apply.
    Missing,
    Detached,
    StringLength,
    Proxy,
}

const REASON_COUNT: usize = DeoptReason::Proxy as usize + 1;

impl DeoptReason {
    /// Returns the subject of the message that `--explain` prints.
    pub fn get_description(self) -> &'static str {
        match self {
            DeoptReason::Unreached => "no type feedback",
            DeoptReason::NotInt32 => "int32 guard failed",
            DeoptReason::NotNumber => "number guard failed",
            DeoptReason::Overflow => "int32 overflow, fraction or -0",
            DeoptReason::Type => "type guard failed",
            DeoptReason::Identity => "identity guard failed",
            DeoptReason::Shape => "shape guard failed",
            DeoptReason::ElementsKind => "elements kind guard failed",
            DeoptReason::OutOfBounds => "bounds guard failed",
            DeoptReason::Range => "range guard failed",
            DeoptReason::Hole => "hole guard failed",
            DeoptReason::HoleOrType => "hole or element type guard failed",
            DeoptReason::Missing => "uninitialized value",
            DeoptReason::Detached => "detached buffer",
            DeoptReason::StringLength => "maximum string length exceeded",
            DeoptReason::Proxy => "proxy in the prototype chain",
        }
    }
}

/// The number of deopts at one instruction, by reason.
#[derive(Clone, Copy, Default)]
pub struct DeoptHistory {
    counts: [u8; REASON_COUNT],
}

impl DeoptHistory {
    pub fn record_deopt(&mut self, reason: DeoptReason) {
        let count = &mut self.counts[reason as usize];
        *count = count.saturating_add(1);
    }

    pub fn is_empty(self) -> bool {
        self.counts == [0; REASON_COUNT]
    }

    pub fn has_failed(self, reason: DeoptReason) -> bool {
        self.counts[reason as usize] > 0
    }

    pub fn count_reasons(self, reasons: &[DeoptReason]) -> u32 {
        reasons.iter().map(|&reason| u32::from(self.counts[reason as usize])).sum()
    }

    /// Counts the failed speculations about values. Reaching uncompiled code is not one.
    pub fn count_failures(self) -> u32 {
        let total: u32 = self.counts.iter().copied().map(u32::from).sum();
        total - self.count_reasons(&[DeoptReason::Unreached])
    }
}
