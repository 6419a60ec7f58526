<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\Dataset;
use Pml\Tensor;

final class DatasetTest extends Support\TestCase
{
    public function testALabelIsKeptApartFromTheSamplesThroughEveryStep(): void
    {
        file_put_contents($numbers = $this->path('numbers.csv'), "a,y,b\n1,5,2\n3,6,4\n");
        $data = Dataset::fromCSV($numbers, 'y');
        self::assertTrue($data->isTensorMode());
        self::assertSame([[1.0, 2.0], [3.0, 4.0]], $data->samples()->toArray());
        self::assertSame([6.0], $data->rename('y', 'z')->filter('a', 'greater', 1)->labels()->toArray());
        self::assertSame('b', Dataset::fromCSV($numbers, -1)->label());
        self::assertNull($data->drop(['y'])->labels());
        self::assertSame([2, 3], Dataset::fromCSV($numbers)->samples()->shape());
        self::assertFails('data', 'no column "nope"', static fn () => Dataset::fromCSV($numbers, 'nope'));
    }

    public function testAnyOtherTableWaitsInEtlModeUntilItsSamplesAreNeeded(): void
    {
        file_put_contents($mixed = $this->path('mixed.csv'), "day,y\n1970-01-02,5\n1970-01-03,6\n");
        $data = Dataset::fromCSV($mixed, 'y');
        self::assertSame([5.0, 6.0], $data->labels()->toArray());
        self::assertFalse($data->isTensorMode());
        self::assertSame([[86400.0], [172800.0]], $data->samples()->toArray());
        self::assertTrue($data->isTensorMode());

        $words = Dataset::fromColumns(['x' => [1, 2, 3], 'y' => ['dog', 'cat', 'dog']])->withLabel('y');
        self::assertSame([['cat', 'dog'], [1.0, 0.0, 1.0]], [$words->classes(), $words->labels()->toArray()]);
        self::assertSame([3, 1], $words->samples()->shape());
    }

    public function testNumbersTakeTheFastPathAndTextFallsBack(): void
    {
        self::assertTrue(Dataset::fromBytes("a,b\n1,2\n")->isTensorMode());
        $mixed = Dataset::fromBytes("a;b;c\n1,5;x;3\n2;y;4\n", ['delimiter' => ';']);
        self::assertFails('data', 'column "b"', static fn () => $mixed->samples());
        $numbers = $mixed->drop(['b']);
        self::assertFalse($numbers->isTensorMode());
        [$samples, $labels] = $numbers->tensors('a');
        self::assertSame([[[3.0], [4.0]], [1.5, 2.0]], [$samples->toArray(), $labels->toArray()]);
        self::assertTrue($numbers->isTensorMode());
        self::assertSame([[1.5, 3.0], [2.0, 4.0]], $numbers->samples()->toArray());
        self::assertSame(['column_1' => 3.0, 'label' => 1.5], Dataset::fromTensors($samples, $labels)->toRows()[0]);
    }

    public function testRowsOfStringsAreTypedAsInAFile(): void
    {
        $rows = [
            ['age' => '31', 'zip' => '01067', 'price' => '2.5', 'day' => '2024-01-31', 'code' => '7', 't' => "a,\n\"b"],
            (object) ['age' => '', 'zip' => '10115', 'price' => INF, 'day' => null, 'code' => '8'],
        ];
        $data = Dataset::fromRows($rows, ['types' => ['code' => 'text']]);
        self::assertSame([
            ['age' => 31, 'zip' => '01067', 'price' => 2.5, 'day' => '2024-01-31', 'code' => '7', 't' => "a,\n\"b"],
            ['age' => null, 'zip' => '10115', 'price' => INF, 'day' => null, 'code' => '8', 't' => null],
        ], $data->toRows());
        self::assertSame('date', $data->describe()['columns'][3]['type']);
        self::assertSame('31', Dataset::fromRows($rows, ['infer_types' => false])->toRows()[0]['age']);

        $unclear = [['day' => '04/05/2024']];
        self::assertFails('parse', 'date_order', static fn () => Dataset::fromRows($unclear));
        self::assertSame([['day' => '2024-05-04']], Dataset::fromRows($unclear, ['date_order' => 'dmy'])->toRows());
        self::assertCount(0, Dataset::fromRows([]));
    }

    public function testSteps(): void
    {
        $data = Dataset::fromBytes("n,city\n3,Oslo\n,Lima\n1,Rome\n2,Oslo\n");
        $n = static fn (Dataset $table): array => array_column($table->toRows(), 'n');
        self::assertSame([3, 2], $n($data->filter('n', 'greater', 1.5)));
        self::assertSame([null, 1], $n($data->filter('city', 'not_equal', 'Oslo')));
        self::assertSame([3, 2, 1, null], $n($data->sort('n', descending: true)));
        self::assertSame([3, 1, 2], $n($data->dropNulls()));
        self::assertSame([3.0, 0.5, 1.0, 2.0], $n($data->cast('n', 'float')->fillNulls('n', 0.5)));
        self::assertSame([1, 2, 2, 3], $n(Dataset::stack([$data->slice(2), $data->take([3, 0])])));
        self::assertSame([['town' => 'Oslo']], $data->select(['city'])->rename('city', 'town')->slice(0, 1)->toRows());
        self::assertNan($data->column('n')->toArray()[1]);

        $counted = Dataset::fromTensors(Tensor::fromArray(array_chunk(range(1, 50), 1)));
        $shuffled = $counted->shuffle(1)->column('column_1');
        self::assertNotEquals(range(1, 50), $shuffled->toArray());
        self::assertEquals(range(1, 50), $shuffled->along('sort')->toArray());
    }

    public function testASplitKeepsGroupsTogether(): void
    {
        [$train, $valid] = Dataset::read(self::PENGUINS)->split(0.3, ['by' => ['group' => 'island']]);
        self::assertSame(344, count($train) + count($valid));
        self::assertSame(
            [],
            array_intersect(array_column($train->toRows(), 'island'), array_column($valid->toRows(), 'island')),
        );
    }

    public function testParquetCompressedWithZstd(): void
    {
        $data = Dataset::read(__DIR__ . '/../../crates/pml-frame/tests/fixtures/polars.parquet');
        self::assertFails('data', 'column "tags"', $data->toRows(...));
        self::assertSame(['Oslo', null, 'Zürich'], array_column($data->select(['city'])->toRows(), 'city'));
    }

    public function testBadInput(): void
    {
        file_put_contents($path = $this->path('bad.csv'), "a,b\n1,2\n3,x\n");
        $failure = self::assertFails(
            'parse',
            '"x"',
            static fn () => Dataset::read($path, ['types' => ['b' => 'float']]),
        );
        self::assertSame([$path, 2, 'b'], [$failure->dataFile, $failure->row, $failure->column]);
        $data = Dataset::read($path);
        self::assertFails('io', 'absent.csv', fn () => Dataset::read($this->path('absent.csv')));
        self::assertFails('argument', 'zero byte', static fn () => Dataset::read("$path\0.txt"));
        self::assertFails('setting', 'delimeter', static fn () => Dataset::read($path, ['delimeter' => ';']));
        self::assertFails('setting', '"header":"no"', static fn () => Dataset::read($path, ['header' => 'no']));
        self::assertFails('data', 'no column "c"', static fn () => $data->select(['c']));
        self::assertFails('setting', 'less_equal', static fn () => $data->filter('a', '<', 1));
        self::assertFails('setting', '"many" is not a number', static fn () => $data->filter('a', 'less', 'many'));
        self::assertFails('setting', '-1', static fn () => $data->slice(-1));
    }
}
