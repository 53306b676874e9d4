//! A texture's pixels, kept on the CPU so that they outlive a lost device.

/// The bytes in one RGBA pixel.
const CHANNELS: u32 = 4;
/// The index of the alpha channel within a pixel.
const ALPHA: u32 = 3;

/// An image with all its mip levels.
pub struct Image {
    pub width: u32,
    pub height: u32,
    /// The mip levels, each as RGBA bytes in sRGB from the top row down. Each level is half the size of the one before.
    pub levels: Vec<Vec<u8>>,
}

impl Image {
    /// The longest side that an image may have, in pixels.
    pub const MAX_SIDE: u32 = 2048;

    /// Makes an image and its mip levels from RGBA bytes. Returns `None` if a side is out of range, or the bytes are too few or too many.
    pub fn new(width: u32, height: u32, pixels: Vec<u8>) -> Option<Self> {
        let fits = |side: u32| (1..=Self::MAX_SIDE).contains(&side);
        if !fits(width) || !fits(height) || pixels.len() != (CHANNELS * width * height) as usize {
            return None;
        }
        let mut image = Self { width, height, levels: vec![pixels] };
        for level in 1..=width.max(height).ilog2() {
            image.levels.push(image.downsample(level));
        }
        Some(image)
    }

    /// The width and the height of a mip level, in pixels.
    fn level_size(&self, level: u32) -> (u32, u32) {
        ((self.width >> level).max(1), (self.height >> level).max(1))
    }

    /// Computes a mip level from the one before it, with a 2 × 2 box filter.
    fn downsample(&self, level: u32) -> Vec<u8> {
        let source = &self.levels[level as usize - 1];
        let (source_width, source_height) = self.level_size(level - 1);
        let (width, height) = self.level_size(level);
        let mean = |byte: u32| {
            let x = byte / CHANNELS % width;
            let y = byte / CHANNELS / width;
            let channel = byte % CHANNELS;
            let mut sum = 0;
            let mut total_weight = 0;
            for (dx, dy) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                let pixel = (2 * y + dy).min(source_height - 1) * source_width + (2 * x + dx).min(source_width - 1);
                let value = |channel: u32| u32::from(source[(CHANNELS * pixel + channel) as usize]);
                // Colours are weighted by alpha, so that a transparent pixel does not tint its visible neighbours.
                let weight = if channel == ALPHA { 1 } else { 1 + value(ALPHA) };
                sum += weight * value(channel);
                total_weight += weight;
            }
            ((sum + total_weight / 2) / total_weight) as u8
        };
        (0..CHANNELS * width * height).map(mean).collect()
    }
}
