//! Gauss-Legendre quadrature on 0 to 1.

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) position: f64,
    pub(super) weight: f64,
}

/// The `count` points that integrate any polynomial of a degree below `2 * count` exactly.
pub(super) fn gauss_legendre(count: usize) -> Vec<Point> {
    let order = count as f64;
    let point = |index: usize| {
        let mut x = libm::cos(std::f64::consts::PI * (index as f64 + 0.75) / (order + 0.5));
        let mut slope = 1.0;
        // Newton's method on the Legendre polynomial.
        for _ in 0..8 {
            let (value, lower) = (1..=count).fold((1.0, 0.0), |(value, lower), degree| {
                let degree = degree as f64;
                (((2.0 * degree - 1.0) * x * value - (degree - 1.0) * lower) / degree, value)
            });
            slope = order * (x * value - lower) / (x * x - 1.0);
            x -= value / slope;
        }
        Point { position: (1.0 + x) / 2.0, weight: 1.0 / ((1.0 - x * x) * slope * slope) }
    };
    (0..count).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_power_is_integrated_exactly() {
        for count in [1, 2, 3, 8, 40] {
            let power = 2 * count as i32 - 1;
            let points = gauss_legendre(count).into_iter();
            let integral: f64 = points.map(|point| point.weight * point.position.powi(power)).sum();
            assert!((integral - 1.0 / f64::from(power + 1)).abs() < 1e-14, "{count} points");
        }
    }
}
