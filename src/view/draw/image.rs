//! A texture's pixels, kept on the CPU so that they outlive a lost device.

pub struct Image {
    pub width: u32,
    pub height: u32,
    /// RGBA bytes in sRGB, from the top row down. Each level is half the size of the one before.
    pub levels: Vec<Vec<u8>>,
}

impl Image {
    /// The longest side that a texture may have.
    pub const LARGEST: u32 = 2048;

    /// `None` if the sizes are out of range, or do not match the pixels.
    pub fn new(width: u32, height: u32, pixels: Vec<u8>) -> Option<Self> {
        let fits = |side: u32| (1..=Self::LARGEST).contains(&side);
        if !fits(width) || !fits(height) || pixels.len() != (4 * width * height) as usize {
            return None;
        }
        let mut image = Self { width, height, levels: vec![pixels] };
        for level in 1..=width.max(height).ilog2() {
            let ((wide, high), (half_wide, half_high)) = (image.size(level - 1), image.size(level));
            let above = &image.levels[level as usize - 1];
            let mean = |byte: u32| {
                let (x, y, channel) = (byte / 4 % half_wide, byte / 4 / half_wide, byte % 4);
                let at = |(dx, dy): (u32, u32)| {
                    4 * ((2 * y + dy).min(high - 1) * wide + (2 * x + dx).min(wide - 1)) + channel
                };
                // What cannot be seen must not lend its colour to what can.
                let weighted = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|corner| {
                    let weight = if channel == 3 { 1 } else { 1 + u32::from(above[(at(corner) | 3) as usize]) };
                    (weight * u32::from(above[at(corner) as usize]), weight)
                });
                let (sum, weight) = weighted.iter().fold((0, 0), |sums, own| (sums.0 + own.0, sums.1 + own.1));
                ((sum + weight / 2) / weight) as u8
            };
            image.levels.push((0..4 * half_wide * half_high).map(mean).collect());
        }
        Some(image)
    }

    pub fn size(&self, level: u32) -> (u32, u32) {
        ((self.width >> level).max(1), (self.height >> level).max(1))
    }
}
