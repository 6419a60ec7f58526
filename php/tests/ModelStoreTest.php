<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\Dataset;
use Pml\DType;
use Pml\GBDTRegressor;
use Pml\Lib\ModelStore;
use Pml\Lib\SafeTensorsIO;
use Pml\Lib\TensorEngine;
use Pml\Pipeline;
use Pml\Tensor;
use Pml\TensorFile;
use Pml\Tests\Support\Holder;
use Pml\Tests\Support\NamedWeights;
use Pml\Tests\Support\Rule;
use Pml\Tests\Support\SecondHolder;
use Pml\TrainingData;

final class ModelStoreTest extends Support\TestCase
{
    private const ALLOWED = [
        Holder::class, SecondHolder::class, NamedWeights::class, Rule::class,
        \stdClass::class, \DateTimeImmutable::class,
    ];

    public function testEveryPlainValueComesBackAsItWas(): void
    {
        $values = [
            'floats' => [1.0, -0.0, 0.1 + 0.2, 1e300, 5e-324, INF, -INF, NAN],
            'z' => [PHP_INT_MAX, PHP_INT_MIN, true, null, '', "a\0b", "\xff\xfe", 'é'],
            7 => [3 => 'c', 1 => 'a', "\xff" => [], '' => [[]], 'a.b' => 1],
            'like the saved form' => [['tensor' => 'x'], ['skipped' => true], ['keys' => [], 'values' => []]],
            'objects' => [DType::I32, (object) ['b' => 1, 'a' => 2], new SecondHolder('parent', 'child')],
            'time' => new \DateTimeImmutable('2024-10-27 02:30:00.25', new \DateTimeZone('Europe/Berlin')),
            'deep' => array_reduce(range(1, 200), static fn (array $inner): array => ['next' => $inner], []),
            'chain' => array_reduce(range(1, 200), static fn (?Holder $inner): Holder => new Holder($inner)),
        ];
        self::assertSame(serialize($values), serialize($this->again(new Holder($values))->held()));
        self::assertSame(0, SecondHolder::$wakeUps);
    }

    public function testTensorsAreFoundByPathAndLeftOutOfTheArray(): void
    {
        $one = Tensor::fromArray([1.0]);
        $object = new SecondHolder(
            ['a.b' => $one, 'a' => ['b' => Tensor::fromArray([2], DType::I32), 'n' => 3]],
            new NamedWeights(Tensor::fromArray([[3.0]]), $one, 'hello'),
        );
        $parent = Holder::class . '::held';
        $path = addcslashes($parent, '\\');
        $found = array_map(static fn (Tensor $tensor) => $tensor->toArray(), ModelStore::extractTensors($object));
        self::assertSame(['held.layer.w' => [[3.0]], "$path.a\\.b" => [1.0], "$path.a.b" => [2]], $found);
        $plain = ['held' => ['helper' => null, 'note' => 'hello'], $parent => ['a' => ['n' => 3]]];
        self::assertEquals($plain, ModelStore::toArray($object));

        $loaded = $this->again($object);
        self::assertSame([[1.0], [2]], [$loaded->held()['a.b']->toArray(), $loaded->held()['a']['b']->toArray()]);
        self::assertSame([[3.0]], ModelStore::extractTensors($loaded)['held.layer.w']->toArray());
        self::assertCount(3, TensorFile::open($this->path('model/state.safetensors'))->names());
    }

    public function testHandlesAreSkippedButATableIsNotLostInSilence(): void
    {
        $pointer = new Holder(['n' => 1, 'pointer' => TensorEngine::get()->new('int')]);
        self::assertSame(['held' => ['n' => 1]], ModelStore::toArray($pointer));
        self::assertSame(['n' => 1], $this->again($pointer)->held());
        $table = new Holder(['rows' => Dataset::fromRows([['a' => 1]])]);
        self::assertSame([], ModelStore::extractTensors($table));
        self::assertFails('model', 'held.rows has no saved form', fn () => $this->again($table));
    }

    public function testAnObjectThatIsHeldTwiceStaysOne(): void
    {
        $shared = new Holder(Tensor::fromArray([1.0]));
        [$first, $second] = $this->again(new Holder([$shared, $shared]))->held();
        self::assertSame($first, $second);
        $stateful = new NamedWeights(Tensor::zeros([1]), null, '', $shared);
        [$first, $second] = $this->again(new Holder([$stateful, $shared]))->held();
        self::assertSame([$first->helper, [1.0]], [$second, $second->held()->toArray()]);
    }

    public function testAPersistableSavesItself(): void
    {
        self::assertTrue(($this->again(new Rule("fr\xe9e"))->applies)("for fr\xe9e"));
        self::assertFalse(($this->again(new Holder([new Rule('free')]))->held()[0]->applies)('paid'));
    }

    public function testPmlsOwnModelsNeedNoListingAloneOrInside(): void
    {
        $pipeline = self::species();
        $samples = Tensor::fromArray([[1.0], [2.0], [3.0]]);
        $trees = GBDTRegressor::fit(new TrainingData($samples, $samples->view([3])));
        [$first, $second] = $this->again(new Holder([$pipeline, $trees]))->held();
        self::assertSame($pipeline->fingerprint(), $first->fingerprint());
        self::assertSame($trees->predict($samples)->toArray(), $second->predict($samples)->toArray());

        ModelStore::save($pipeline, $this->path('alone'));
        self::assertSame($pipeline->fingerprint(), Pipeline::load($this->path('alone'))->fingerprint());
        self::assertSame($pipeline->fingerprint(), ModelStore::load($this->path('alone'))->fingerprint());
    }

    public function testWhatCannotBeSavedIsNamedAndTheOldModelStays(): void
    {
        $this->again(new Holder('old'));
        $cycle = new \stdClass();
        $cycle->child = new Holder([$cycle]);
        $loop = [];
        $loop['self'] = &$loop;
        $cases = [
            'child.held.0 leads back' => $cycle,
            'held.self.self leads back' => new Holder($loop),
            'held.f is a closure' => new Holder(['f' => strlen(...)]),
            'held is a resource' => new Holder(STDIN),
            'held is a ArrayObject' => new Holder(new \ArrayObject([1])),
            'the object is of an anonymous class' => new class {
            },
        ];
        foreach ($cases as $words => $object) {
            self::assertFails('model', $words, fn () => ModelStore::save($object, $this->path('model')));
        }
        self::assertSame('old', ModelStore::load($this->path('model'), self::ALLOWED)->held());
    }

    public function testOnlyListedClassesAreBuilt(): void
    {
        ModelStore::save(new Holder(new Rule('a')), $this->path('model'));
        $load = fn () => ModelStore::load($this->path('model'), [Holder::class]);
        self::assertSame($this->path('model'), self::assertFails('model', Rule::class . '; list', $load)->dataFile);
    }

    public function testAChangedClassIsNamedWithItsChange(): void
    {
        $run = function (string $body, string $action): string {
            $autoload = var_export(__DIR__ . '/../autoload.php', true);
            $code = "require $autoload; use Pml\\Lib\\ModelStore; \$folder = \$argv[1]; $body; try { $action; }"
                . ' catch (Pml\PmlException $failure) { echo $failure->getMessage(); }';
            $command = array_map(escapeshellarg(...), [PHP_BINARY, '-r', $code, $this->path('model')]);
            return (string) shell_exec(implode(' ', $command));
        };
        self::assertSame('', $run('class A { public $n = 1; public $m; }', 'ModelStore::save(new A(), $folder)'));
        $changes = [
            'class A { public $n; public $m; public $more; }' => 'it has gained $more',
            'class A { public $n; }' => 'it has lost $m',
            'class A { public string $n; public $m; }' => 'cannot assign int to property A::$n',
            'class B {}' => 'the class A does not exist',
        ];
        foreach ($changes as $body => $words) {
            self::assertStringContainsString($words, $run($body, 'ModelStore::load($folder, ["A"])'));
        }
    }

    public function testTensorsAreCopiedUnlessTheyAreAskedForMapped(): void
    {
        self::assertFalse($this->again(new Holder(Tensor::fromArray([1.0])))->held()->isMapped());
        self::assertTrue(ModelStore::load($this->path('model'), self::ALLOWED, mapped: true)->held()->isMapped());
    }

    public function testAMappedFileOutlivesItsReplacement(): void
    {
        $path = $this->path('a.safetensors');
        SafeTensorsIO::save($path, ['a' => Tensor::fromArray([[1.0, 2.0]])->transpose(), 7 => Tensor::zeros([1])]);
        $tensors = SafeTensorsIO::load($path);
        SafeTensorsIO::save($path, ['a' => Tensor::fromArray([9.0])]);
        self::assertSame([7, 'a'], array_keys($tensors));
        self::assertTrue($tensors['a']->isMapped());
        self::assertSame([[1.0], [2.0]], $tensors['a']->toArray());
        self::assertSame([9.0], Tensor::fromMmap($path, 'a')->toArray());
    }

    public function testTheEngineGivesTheCInterface(): void
    {
        self::assertSame(TensorEngine::get(), TensorEngine::get());
        self::assertSame(1, TensorEngine::get()->pml_abi_version());
    }

    private function again(object $object): object
    {
        ModelStore::save($object, $this->path('model'));
        return ModelStore::load($this->path('model'), self::ALLOWED);
    }
}
