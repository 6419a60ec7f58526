//! A naive tensor that copies everything, and random chains of views on both it and the real one.

use pml_tensor::{DType, Result, Rng, Tensor};

pub(crate) const FLOATS: [DType; 2] = [DType::F32, DType::F64];
pub(crate) const NUMBERS: [DType; 5] = [DType::F32, DType::F64, DType::I32, DType::I64, DType::U8];
pub(crate) const ELEMENTS: [DType; 6] =
    [DType::F32, DType::F64, DType::I32, DType::I64, DType::U8, DType::Bool];

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Vec<f64>,
}

/// Every index of `shape`, in row-major order.
pub(crate) fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(|mut flat: usize| {
        let mut index = shape.to_vec();
        for at in index.iter_mut().rev() {
            (*at, flat) = (flat % *at, flat / *at);
        }
        index
    })
}

pub(crate) fn with(list: &[usize], at: usize, value: usize) -> Vec<usize> {
    [&list[..at], &[value], &list[at + 1..]].concat()
}

impl Model {
    pub(crate) fn build(shape: &[usize], value: impl FnMut(Vec<usize>) -> f64) -> Self {
        Self { shape: shape.into(), values: indices(shape).map(value).collect() }
    }

    pub(crate) fn of(tensor: &Tensor) -> Self {
        let values = tensor.cast(DType::F64).unwrap().to_vec().unwrap();
        Self { shape: tensor.shape().into(), values }
    }

    /// The element that `index`, which may be of a larger shape, broadcasts from.
    pub(crate) fn at(&self, index: &[usize]) -> f64 {
        let pairs = index[index.len() - self.shape.len()..].iter().zip(&self.shape);
        self.values[pairs.fold(0, |flat, (at, len)| flat * len + at % len)]
    }

    /// The values along `axis` through `index`.
    pub(crate) fn lane(&self, index: &[usize], axis: usize) -> Vec<f64> {
        (0..self.shape[axis]).map(|at| self.at(&with(index, axis, at))).collect()
    }

    pub(crate) fn tensor(&self, dtype: DType) -> Tensor {
        Tensor::from_slice(&self.values, &self.shape).unwrap().cast(dtype).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_near(&self, found: &Tensor, tolerance: f64, what: &str) {
        let found = Self::of(found);
        assert_eq!(found.shape, self.shape, "{what}");
        for (at, (&found, &wanted)) in found.values.iter().zip(&self.values).enumerate() {
            let is_near = (found - wanted).abs() <= tolerance * wanted.abs().clamp(1.0, f64::MAX);
            let is_same = found == wanted || (found.is_nan() && wanted.is_nan());
            assert!(
                is_same || is_near,
                "{what}: {found} is not {wanted} at {at} of {:?}",
                self.shape
            );
        }
    }

    #[track_caller]
    pub(crate) fn assert_is(&self, found: &Tensor, what: &str) {
        self.assert_near(found, 0.0, what);
    }
}

pub(crate) fn tolerance(dtype: DType) -> f64 {
    if dtype == DType::F32 { 2e-6 } else { 1e-13 }
}

/// What storing the result of an operation on small numbers does to it.
pub(crate) fn stored(dtype: DType, value: f64) -> f64 {
    match dtype {
        DType::F32 => f64::from(value as f32),
        DType::F64 => value,
        DType::U8 => value.floor().rem_euclid(256.0),
        _ => value.floor(),
    }
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.below(items.len())]
}

/// Runs `check` for each seed, and names the one that fails.
pub(crate) fn for_seeds(count: u64, check: impl Fn(&mut Rng) -> Result<()>) {
    struct Report(u64);
    impl Drop for Report {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("the seed was {}", self.0);
            }
        }
    }
    (0..count).map(Report).for_each(|seed| check(&mut Rng::new(seed.0)).unwrap());
}

/// Mostly tiny, at times empty, at times with axes longer than a vector, a tile or a buffer.
pub(crate) fn random_shape(rng: &mut Rng) -> Vec<usize> {
    let mut shape: Vec<_> = (0..rng.below(5)).map(|_| 1 + rng.below(4)).collect();
    let axis = rng.below(shape.len());
    match (rng.below(12), shape.len()) {
        (0, 1..) => shape[axis] = 0,
        (1..4, 1..=3) => shape[axis] = 30 + rng.below(50),
        (4, _) => shape = vec![16 + rng.below(30), 16 + rng.below(50)],
        (5, 1..=2) => shape[axis] = 500 + rng.below(100),
        _ => {}
    }
    shape
}

/// Values of `shape`, in a tensor with random strides and offset.
pub(crate) fn scattered(rng: &mut Rng, dtype: DType, shape: &[usize]) -> (Tensor, Model) {
    let has_oddities = rng.below(4) == 0;
    let model = Model::build(shape, |_| match dtype {
        DType::Bool => rng.below(2) as f64,
        DType::U8 => rng.below(256) as f64,
        DType::I32 | DType::I64 => rng.below(41) as f64 - 20.0,
        _ if has_oddities && rng.below(16) == 0 => {
            pick(rng, &[f64::NAN, f64::INFINITY, -1.0 / 0.0])
        }
        _ => rng.below(65) as f64 / 8.0 - 4.0,
    });
    let mut order: Vec<_> = (0..shape.len()).collect();
    if rng.below(2) == 0 {
        rng.shuffle(&mut order);
    }
    let gaps: Vec<_> = shape.iter().map(|_| pick(rng, &[(0, 1), (0, 1), (1, 1), (1, 2)])).collect();
    let padded: Vec<_> = order.iter().map(|&a| gaps[a].0 + shape[a] * gaps[a].1).collect();
    let place: Vec<_> =
        (0..shape.len()).map(|a| order.iter().position(|&b| a == b).unwrap()).collect();
    let whole = Model::build(&padded, |index| {
        let own = |a: usize| index[place[a]].saturating_sub(gaps[a].0) / gaps[a].1;
        if model.values.is_empty() {
            0.0
        } else {
            model.at(&(0..shape.len()).map(own).collect::<Vec<_>>())
        }
    });
    let mut tensor = whole.tensor(dtype).permute(&place).unwrap();
    for (axis, &(start, step)) in gaps.iter().enumerate() {
        tensor = tensor.slice_step(axis, start.., step).unwrap();
    }
    (tensor, model)
}

/// A tensor that broadcasts to `shape`.
pub(crate) fn partner(rng: &mut Rng, dtype: DType, shape: &[usize]) -> (Tensor, Model) {
    let skipped = if rng.below(3) == 0 { rng.below(shape.len() + 1) } else { 0 };
    let shape: Vec<_> =
        shape[skipped..].iter().map(|&len| pick(rng, &[1, len, len, len])).collect();
    scattered(rng, dtype, &shape)
}

/// The end of a random chain of views.
pub(crate) fn chain(rng: &mut Rng, dtypes: &[DType]) -> (Tensor, Model) {
    let dtype = pick(rng, dtypes);
    let shape = random_shape(rng);
    let start = scattered(rng, dtype, &shape);
    (0..rng.below(5)).fold(start, |(tensor, model), _| random_view(rng, &tensor, &model).unwrap())
}

/// `index` as it is, or counted from the end.
pub(crate) fn either_end(rng: &mut Rng, index: usize, len: usize) -> isize {
    index as isize - if index < len { pick(rng, &[0, len as isize]) } else { 0 }
}

fn random_view(rng: &mut Rng, tensor: &Tensor, model: &Model) -> Result<(Tensor, Model)> {
    let shape = &model.shape[..];
    let ndim = model.shape.len();
    let axis = rng.below(ndim);
    let len = shape.get(axis).copied();
    let named = either_end(rng, axis, ndim);
    let reshaped = |shape: Vec<usize>| Model { shape, values: model.values.clone() };
    let (view, model) = match (rng.below(7), len) {
        (0, Some(len)) => {
            let start = rng.below(len / 2 + 1);
            let end = len - rng.below(len / 2 + 1);
            let range = either_end(rng, start, len)..either_end(rng, end, len);
            let step = 1 + rng.below(3);
            let sliced = Model::build(&with(shape, axis, (end - start).div_ceil(step)), |index| {
                model.at(&with(&index, axis, start + index[axis] * step))
            });
            (tensor.slice_step(named, range, step)?, sliced)
        }
        (1, Some(1)) => {
            (tensor.squeeze(named)?, reshaped([&shape[..axis], &shape[axis + 1..]].concat()))
        }
        (1, Some(len @ 2..)) => {
            let at = rng.below(len);
            let selected = Model::build(&[&shape[..axis], &shape[axis + 1..]].concat(), |index| {
                model.at(&[&index[..axis], &[at], &index[axis..]].concat())
            });
            (tensor.select(named, either_end(rng, at, len))?, selected)
        }
        (2, Some(_)) => {
            let swapped =
                |list: &[usize]| with(&with(list, axis, list[ndim - 1]), ndim - 1, list[axis]);
            (
                tensor.transpose(named, -1)?,
                Model::build(&swapped(shape), |at| model.at(&swapped(&at))),
            )
        }
        (3, _) if ndim < 6 && model.values.len() < 300 => {
            let stretched = shape.iter().map(|&len| if len == 1 { 1 + rng.below(3) } else { len });
            let larger: Vec<_> = [2].into_iter().chain(stretched).collect();
            (tensor.broadcast_to(&larger)?, Model::build(&larger, |index| model.at(&index)))
        }
        (4, _) if ndim < 6 => {
            let at = rng.below(ndim + 1);
            let longer = [&shape[..at], &[1], &shape[at..]].concat();
            (tensor.unsqueeze(either_end(rng, at, ndim + 1))?, reshaped(longer))
        }
        _ => {
            let count = model.values.len();
            let factor =
                (1..=1 + rng.below(6)).rfind(|factor| count.is_multiple_of(*factor)).unwrap();
            let target = pick(rng, &[[factor, count / factor], [count / factor, factor]]);
            let result = tensor.reshape(&target)?;
            assert_eq!(result.shares_storage(tensor), tensor.view(&target).is_ok());
            assert_eq!(result.shares_storage(tensor), has_strides(tensor, target));
            return Ok((result, reshaped(target.into())));
        }
    };
    assert!(view.shares_storage(tensor) && view.is_view());
    Ok((view, model))
}

/// Whether any strides reach the tensor's elements in order under the new shape.
fn has_strides(tensor: &Tensor, [rows, columns]: [usize; 2]) -> bool {
    let position = |index: Vec<usize>| index.iter().zip(tensor.strides()).map(|(a, b)| a * b).sum();
    let positions: Vec<usize> = indices(tensor.shape()).map(position).collect();
    let stride = |step: usize| positions.get(step).copied().unwrap_or(0);
    (0..rows * columns)
        .all(|at| positions[at] == at / columns * stride(columns) + at % columns * stride(1))
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}
