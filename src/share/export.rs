//! One HTML file that holds a scene and all of Kinelab, and works offline from `file://`.

use super::{Link, Source};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

/// The site's script, and the other files that an export needs.
pub const SCRIPT: &str = "kinelab.js";
pub const MODULES: [&str; 3] = ["kinelab-webgpu.wasm", "kinelab-webgl.wasm", "kinelab-importer.wasm"];

/// The contents of an exported HTML file.
pub struct Export<'a> {
    pub title: &'a str,
    /// The link that the page opens. Its source must be [`Source::Data`](super::Source::Data).
    pub link: &'a Link,
    /// The public address that links shared from the file are to use.
    pub base: Option<&'a str>,
    pub script: &'a str,
    /// The embedded files: each wasm module under its name, and each texture under `texture:PATH`. The page looks here
    /// before it fetches anything.
    pub assets: &'a [(String, Vec<u8>)],
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

impl Export<'_> {
    pub fn to_html(&self) -> String {
        let title = escape(if self.title.is_empty() { "Kinelab" } else { self.title });
        let (link, inline_scene) = self.link_and_inline_scene();
        let link = escape(&link);
        // Mail programs, previews and learning platforms often show a file without running its scripts.
        let online = self.base.filter(|_| inline_scene.is_empty()).map_or(String::new(), |base| {
            format!(r#"<p>Or <a href="{}#{link}" target="_blank">open it on the web</a>.</p>"#, escape(base))
        });
        let base = self.base.map_or(String::new(), |base| format!(" base=\"{}\"", escape(base)));
        // These sequences can occur only in the script's strings and regular expressions, where the escapes are
        // equivalent.
        let script = self.script.replace("</script", "\\x3C/script").replace("<!--", "\\x3C!--");
        let assets: String = self.assets.iter().map(|(name, bytes)| asset(name, bytes)).collect();
        format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
html, body {{ height: 100%; margin: 0 }}
kinelab-figure > * {{ margin: 1rem 2rem; font-family: system-ui, sans-serif }}
</style>
<kinelab-figure page link="{link}"{base}>
<h2>{title}</h2>
<p>If the simulation does not start here, download this file and open it in a recent web browser, with JavaScript on.</p>
{online}{inline_scene}</kinelab-figure>
{assets}<script type="module" data-kinelab-script>{script}</script>
</html>
"#
        )
    }

    /// The figure's `link` attribute, and a script element that holds the scene if it is too large for a link.
    fn link_and_inline_scene(&self) -> (String, String) {
        if let Some(fragment) = self.link.openable_fragment() {
            return (fragment, String::new());
        }
        let mut link = self.link.clone();
        let Some(Source::Data(text)) = link.source.take() else { return (self.link.fragment(), String::new()) };
        // In JSON a `<` can stand only in a string, where the escape means the same.
        (link.fragment(), format!(r#"<script type="application/json">{}</script>"#, text.replace('<', "\\u003c")))
    }
}

fn asset(name: &str, bytes: &[u8]) -> String {
    let data = BASE64.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, 6));
    format!("<script type=\"application/octet-stream\" data-kinelab-asset=\"{}\">{data}</script>\n", escape(name))
}
