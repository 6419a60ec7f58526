<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\DType;
use Pml\Tensor;
use Pml\TensorFile;

final class TensorTest extends Support\TestCase
{
    public function testEveryDtypeRoundTrips(): void
    {
        $cases = [
            'f32' => [[0.5, -INF]], 'f64' => [[0.1, 5e-324]], 'i32' => [[-2 ** 31, 2 ** 31 - 1]],
            'i64' => [[PHP_INT_MIN, PHP_INT_MAX]], 'u8' => [[0, 255]], 'bool' => [[true, false]],
        ];
        foreach (DType::cases() as $dtype) {
            $tensor = Tensor::fromArray($cases[$dtype->value], $dtype);
            self::assertSame([$cases[$dtype->value], [1, 2]], [$tensor->toArray(), $tensor->shape()]);
            self::assertSame($dtype, $tensor->dtype());
        }
        self::assertSame([[], []], Tensor::fromArray([[], []])->toArray());
        self::assertSame([[[0.0]], [[0.0]]], Tensor::zeros([2, 1, 1])->toArray());
        self::assertNan(Tensor::fromArray([null])->item());
    }

    public function testViewsOutliveTheirBase(): void
    {
        $base = Tensor::fromArray([[1, 2, 3], [4, 5, 6]], DType::I32);
        $views = [$base->slice(-1, 0, step: 2), $base->select(0, -1), $base->transpose(), $base->view([3, 2])];
        unset($base);
        self::assertSame(
            [[[1, 3], [4, 6]], [4, 5, 6], [[1, 4], [2, 5], [3, 6]], [[1, 2], [3, 4], [5, 6]]],
            array_map(static fn (Tensor $view): array => $view->toArray(), $views),
        );
        self::assertSame([1, 4, 2, 5, 3, 6], $views[2]->copy()->view([6])->toArray());
    }

    public function testArithmetic(): void
    {
        $a = Tensor::fromArray([[1, 2], [3, 4]]);
        self::assertSame(
            [[1.5, 2.0], [4.5, 5.0]],
            $a->mul(3)->sub(Tensor::fromArray([1, 3]))->add(1)->div(2)->toArray(),
        );
        self::assertSame([[7.0, 10.0], [15.0, 22.0]], $a->matmul($a)->toArray());
        self::assertSame([10.0, [2.0, 3.0]], [$a->sum()->item(), $a->mean(0)->toArray()]);
        self::assertSame([[2.0], [4.0]], $a->reduce('max', [1], keepAxes: true)->toArray());
        self::assertSame([[1.0, 3.0], [3.0, 7.0]], $a->along('cumsum')->toArray());
        self::assertSame([[true, false], [false, false]], $a->unary('neg')->binary('greater', -2)->toArray());
        self::assertSame([[1, 2, 1, 2], [3, 4, 3, 4]], Tensor::concatenate([$a, $a], 1)->cast(DType::U8)->toArray());
    }

    public function testFiles(): void
    {
        $path = $this->path('t.safetensors');
        TensorFile::save(
            $path,
            ['a' => Tensor::fromArray([[1, 2]])->transpose(), 7 => Tensor::zeros([])],
            ['by' => 'me'],
        );
        foreach ([TensorFile::open($path), TensorFile::map($path)] as $file) {
            self::assertSame([[[1.0], [2.0]], 0.0], [$file->get('a')->toArray(), $file->get('7')->item()]);
            self::assertSame(['by' => 'me'], $file->describe()['metadata']);
            self::assertEquals(['name' => 'a', 'dtype' => 'f64', 'shape' => [2, 1]], $file->describe()['tensors'][1]);
        }
        $header = '{"h":{"dtype":"F16","shape":[1],"data_offsets":[0,2]}}';
        file_put_contents($this->path('half'), pack('P', strlen($header)) . $header . pack('v', 0x3E00));
        self::assertSame(1.5, TensorFile::map($this->path('half'))->get('h')->item());
    }

    public function testBadInput(): void
    {
        $a = Tensor::zeros([2, 3]);
        self::assertFails('shape', 'axis 1', static fn () => Tensor::fromArray([[1, 2], [3]]));
        self::assertFails('data', 'Element 1 is array', static fn () => Tensor::fromArray([1, [2]]));
        self::assertFails('data', "'x'", static fn () => Tensor::fromArray([1, 'x']));
        self::assertFails('data', '256', static fn () => Tensor::fromArray([256], DType::U8));
        self::assertFails('data', '0.5', static fn () => $a->cast(DType::I32)->mul(0.5));
        self::assertFails('argument', 'takes 8 bytes', static fn () => Tensor::fromBytes('abcd', [1], DType::F64));
        self::assertFails('shape', '2147483648', static fn () => Tensor::zeros([2 ** 31]));
        self::assertFails('shape', 'integers', static fn () => Tensor::zeros([2.5]));
        self::assertFails('shape', 'f32', static fn () => $a->add($a->cast(DType::F32)));
        self::assertFails('setting', 'step is -1', static fn () => $a->slice(0, 0, step: -1));
        self::assertFails('shape', '6 elements', static fn () => $a->item());
    }
}
