//! Marks between two axes, as SVG. A colour is an index into the style sheet's palette.

use crate::axis::Axis;
use maud::{Markup, html};

pub(crate) type Point = (f64, f64);

/// Width and height, in about the pixels that a card of a third or half of the page has.
pub(crate) const SQUARE: Point = (330.0, 290.0);
pub(crate) const LOW: Point = (330.0, 200.0);
pub(crate) const WIDE: Point = (520.0, 290.0);

/// The space between the axes and the outermost marks.
const INSET: f64 = 6.0;
const DIGIT_WIDTH: f64 = 6.8;

pub(crate) struct Plot {
    x: Axis,
    y: Axis,
    size: Point,
    left: f64,
    bottom: f64,
    marks: Vec<Markup>,
}

impl Plot {
    pub(crate) fn new(size: Point, x: Axis, y: Axis) -> Self {
        let room = |axis: &Axis| if axis.title.is_empty() { 0.0 } else { 20.0 };
        let widest = y.ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0);
        let left = room(&y) + DIGIT_WIDTH * widest as f64 + 8.0;
        Self { left, bottom: size.1 - 22.0 - room(&x), x, y, size, marks: Vec::new() }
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
        self.marks.push(html! { path class=(class) d=(steps) {} });
    }

    fn join(&mut self, class: &str, points: &[Point]) {
        self.path(class, points, |at, place| format!("{}{place}", if at == 0 { 'M' } else { 'L' }));
    }

    pub(crate) fn line(&mut self, colour: usize, points: &[Point]) {
        self.join(&format!("line c{colour}"), points);
        if points.len() == 1 {
            self.dots(colour, points);
        }
    }

    /// A dashed line to compare with.
    pub(crate) fn guide(&mut self, from: Point, to: Point) {
        self.join("guide", &[from, to]);
    }

    pub(crate) fn diagonal(&mut self) {
        let [low, high] = self.x.ends();
        self.guide((low, low), (high, high));
    }

    /// A few solid dots.
    pub(crate) fn dots(&mut self, colour: usize, points: &[Point]) {
        self.path(&format!("knots c{colour}"), points, |_, place| format!("M{place}h0"));
    }

    /// Many faint dots, which darken where they overlap. Returns how many lie outside the axes.
    pub(crate) fn scatter(&mut self, points: &[Point]) -> usize {
        let inside = points.iter().filter(|&&(x, y)| self.x.holds(x) && self.y.holds(y));
        let outside = points.len() - inside.clone().count();
        let dots = html! {
            g class="cloud c0" {
                @for &(x, y) in inside { circle cx=(pixels(self.across(x))) cy=(pixels(self.up(y))) r="2.4" {} }
            }
        };
        self.marks.push(dots);
        outside
    }

    pub(crate) fn bar(&mut self, from: f64, to: f64, height: f64) {
        self.join("bar c0", &[(from, 0.0), (from, height), (to, height), (to, 0.0)]);
    }

    /// `description` is for those who cannot see the picture.
    pub(crate) fn finish(self, description: &str) -> Markup {
        let Self { left, bottom, .. } = self;
        let (width, height) = self.size;
        html! {
            svg viewBox={ "0 0 " (width) " " (height) } role="img" aria-label=(description) {
                @for (at, label) in &self.y.ticks {
                    @let y = pixels(self.up(*at));
                    path class="grid" d={ "M" (pixels(left)) " " (y) "H" (width) } {}
                    text class="y" x=(pixels(left - 6.0)) y=(y) { (label) }
                }
                @for (at, label) in &self.x.ticks {
                    @let x = self.across(*at);
                    @let middle = x.min(width - DIGIT_WIDTH * label.len() as f64 / 2.0);
                    path class="grid" d={ "M" (pixels(x)) " 0V" (bottom) } {}
                    text x=(pixels(middle)) y=(bottom + 16.0) { (label) }
                }
                text class="title" x=(pixels((left + width) / 2.0)) y=(height - 5.0) { (self.x.title) }
                text class="title" transform={ "translate(11 " (bottom / 2.0) ") rotate(-90)" } {
                    (self.y.title)
                }
                @for mark in &self.marks { (mark) }
            }
        }
    }
}

fn pixels(position: f64) -> String {
    format!("{position:.1}")
}
