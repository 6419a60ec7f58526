//! Marks between two axes, as SVG. A colour is an index into the style sheet's palette.

use super::axis::Axis;

pub(super) type Point = (f64, f64);

/// Width and height, in about the pixels that a card of a third or half of the page has.
pub(super) const SQUARE: Point = (330.0, 290.0);
pub(super) const LOW: Point = (330.0, 200.0);
pub(super) const WIDE: Point = (520.0, 290.0);

/// The space between the axes and the outermost marks.
const INSET: f64 = 6.0;
const DIGIT_WIDTH: f64 = 6.8;

pub(super) struct Plot {
    x: Axis,
    y: Axis,
    size: Point,
    left: f64,
    bottom: f64,
    marks: String,
}

impl Plot {
    pub(super) fn new(size: Point, x: Axis, y: Axis) -> Self {
        let room = |axis: &Axis| if axis.title.is_empty() { 0.0 } else { 20.0 };
        let widest = y.ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0);
        let left = room(&y) + DIGIT_WIDTH * widest as f64 + 8.0;
        Self { left, bottom: size.1 - 22.0 - room(&x), x, y, size, marks: String::new() }
    }

    fn across(&self, x: f64) -> f64 {
        self.left + INSET + self.x.share(x) * (self.size.0 - self.left - 3.0 * INSET)
    }

    fn up(&self, y: f64) -> f64 {
        self.bottom - INSET - self.y.share(y) * (self.bottom - 2.0 * INSET)
    }

    fn path(&mut self, class: &str, points: &[Point], step: impl Fn(usize, String) -> String) {
        let known = points.iter().filter(|(x, y)| !x.is_nan() && !y.is_nan());
        let places = known.map(|&(x, y)| format!("{:.1} {:.1}", self.across(x), self.up(y)));
        let steps: String = places.enumerate().map(|(at, place)| step(at, place)).collect();
        self.marks += &format!("<path class=\"{class}\" d=\"{steps}\"/>");
    }

    fn join(&mut self, class: &str, points: &[Point]) {
        self.path(class, points, |at, place| format!("{}{place}", if at == 0 { 'M' } else { 'L' }));
    }

    pub(super) fn line(&mut self, colour: usize, points: &[Point]) {
        self.join(&format!("line c{colour}"), points);
        if points.len() == 1 {
            self.knots(colour, points);
        }
    }

    /// A dashed line to compare with.
    pub(super) fn guide(&mut self, from: Point, to: Point) {
        self.join("guide", &[from, to]);
    }

    pub(super) fn diagonal(&mut self) {
        let [low, high] = self.x.ends();
        self.guide((low, low), (high, high));
    }

    /// A few solid dots.
    pub(super) fn knots(&mut self, colour: usize, points: &[Point]) {
        self.path(&format!("knots c{colour}"), points, |_, place| format!("M{place}h0"));
    }

    /// Many faint dots, which darken where they overlap. Returns how many lie outside the axes.
    pub(super) fn cloud(&mut self, points: &[Point]) -> usize {
        let inside = points.iter().filter(|&&(x, y)| self.x.holds(x) && self.y.holds(y));
        let dot = |&(x, y): &Point| {
            format!("<circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"2.4\"/>", self.across(x), self.up(y))
        };
        let dots: Vec<String> = inside.map(dot).collect();
        self.marks += &format!("<g class=\"cloud c0\">{}</g>", dots.concat());
        points.len() - dots.len()
    }

    pub(super) fn bar(&mut self, from: f64, to: f64, height: f64) {
        self.join("bar c0", &[(from, 0.0), (from, height), (to, height), (to, 0.0)]);
    }

    /// `description` is for those who cannot see the picture.
    pub(super) fn finish(self, description: &'static str) -> String {
        let Self { left, bottom, .. } = &self;
        let (width, height) = self.size;
        let mut svg = format!(
            "<svg viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{description}\">"
        );
        for (at, label) in &self.y.ticks {
            let x = left - 6.0;
            let y = self.up(*at);
            svg += &format!(
                "<path class=\"grid\" d=\"M{left:.1} {y:.1}H{width}\"/>\
                 <text class=\"y\" x=\"{x:.1}\" y=\"{y:.1}\">{label}</text>"
            );
        }
        for (at, label) in &self.x.ticks {
            let x = self.across(*at);
            let y = bottom + 16.0;
            let middle = x.min(width - DIGIT_WIDTH * label.len() as f64 / 2.0);
            svg += &format!(
                "<path class=\"grid\" d=\"M{x:.1} 0V{bottom}\"/>\
                 <text x=\"{middle:.1}\" y=\"{y}\">{label}</text>"
            );
        }
        format!(
            "{svg}<text class=\"title\" x=\"{:.1}\" y=\"{}\">{}</text>\
             <text class=\"title\" transform=\"translate(11 {}) rotate(-90)\">{}</text>{}</svg>",
            (left + width) / 2.0,
            height - 5.0,
            self.x.title,
            bottom / 2.0,
            self.y.title,
            self.marks
        )
    }
}
