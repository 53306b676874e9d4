//! Colours, as a scene writes them.

use serde_json::Value;

/// Red, green and blue in sRGB, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Color(pub [f32; 3]);

impl Color {
    /// The grey of anything that has no colour of its own.
    pub const NEUTRAL: Self = Self::hex(0x8b93a1);

    /// The colours that a scene can name. The first seven follow Okabe and Ito's palette, which colour-blind readers
    /// can tell apart.
    pub const NAMED: &[(&str, Self)] = &[
        ("blue", Self::hex(0x1b7fc4)),
        ("orange", Self::hex(0xe69f00)),
        ("green", Self::hex(0x009e73)),
        ("red", Self::hex(0xd55e00)),
        ("purple", Self::hex(0xcc79a7)),
        ("sky", Self::hex(0x56b4e9)),
        ("yellow", Self::hex(0xf0e442)),
        ("grey", Self::NEUTRAL),
        ("gray", Self::NEUTRAL),
        ("white", Self::hex(0xffffff)),
        ("black", Self::hex(0x000000)),
    ];

    pub const fn hex(rgb: u32) -> Self {
        Self([(rgb >> 16 & 255) as f32 / 255.0, (rgb >> 8 & 255) as f32 / 255.0, (rgb & 255) as f32 / 255.0])
    }

    /// The colour with this name in [`Self::NAMED`], or black if there is none.
    pub fn named(name: &str) -> Self {
        Self::from_value(&name.into()).unwrap_or_default()
    }

    /// The default colour of the item at `index` in a series. The first six named colours repeat.
    pub fn series(index: usize) -> Self {
        Self::NAMED[index % 6].1
    }

    pub fn to_bytes(self) -> [u8; 3] {
        self.0.map(|channel| (channel * 255.0 + 0.5) as u8)
    }

    pub fn to_css(self) -> String {
        let [r, g, b] = self.to_bytes();
        format!("#{r:02x}{g:02x}{b:02x}")
    }

    pub fn mix(self, other: Self, amount: f32) -> Self {
        Self([0, 1, 2].map(|channel| self.0[channel] + (other.0[channel] - self.0[channel]) * amount))
    }

    /// Reads a name, `"#rgb"`, `"#rrggbb"` or `[r, g, b]`.
    pub fn from_value(value: &Value) -> Option<Self> {
        if let Some([r, g, b]) = value.as_array().map(Vec::as_slice) {
            let channel = |value: &Value| value.as_f64().filter(|c| (0.0..=1.0).contains(c)).map(|c| c as f32);
            return Some(Self([channel(r)?, channel(g)?, channel(b)?]));
        }
        let text = value.as_str()?.trim();
        let Some(digits) = text.strip_prefix('#') else {
            return Self::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|(_, color)| *color);
        };
        let bits = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        match digits.len() {
            3 => Some(Self::hex(((bits & 0xf00) << 8 | (bits & 0xf0) << 4 | bits & 0xf) * 0x11)),
            6 => Some(Self::hex(bits)),
            _ => None,
        }
    }
}
