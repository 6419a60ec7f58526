<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

/** A php-fpm on a free loopback port, and a FastCGI client for it. */
final class Fpm
{
    private const BEGIN = 1;
    private const END = 3;
    private const PARAMETERS = 4;
    private const INPUT = 5;
    private const OUTPUT = 6;
    private const ERRORS = 7;

    private readonly Scratch $scratch;
    private readonly string $address;
    /** @var resource */
    private $process;

    /**
     * @param array<string, string> $ini
     * @param bool $namesLibrary Whether PML_LIBRARY is passed on, or the package must find its library.
     */
    public function __construct(array $ini, int $workers = 1, bool $namesLibrary = true)
    {
        $this->scratch = new Scratch();
        $probe = stream_socket_server('tcp://127.0.0.1:0');
        $this->address = stream_socket_get_name($probe, false);
        fclose($probe);

        $folder = $this->scratch->path;
        $variable = $namesLibrary ? 'env[PML_LIBRARY] = ' . self::library() : '';
        file_put_contents("$folder/fpm.conf", <<<CONFIG
            [global]
            error_log = $folder/log
            [pml]
            listen = $this->address
            pm = static
            pm.max_children = $workers
            $variable
            CONFIG);
        $command = [self::binary(), '--nodaemonize', '--allow-to-run-as-root', '--fpm-config', "$folder/fpm.conf"];
        foreach ($ini + ['display_errors' => '1', 'html_errors' => '0', 'log_errors' => '0'] as $name => $value) {
            array_push($command, '-d', "$name=$value");
        }
        $log = ['file', "$folder/log", 'a'];
        $environment = ($namesLibrary ? ['LD_LIBRARY_PATH' => dirname(self::library())] : []) + getenv();
        $this->process = proc_open($command, [1 => $log, 2 => $log], $pipes, null, $environment);
        while (!str_contains(file_get_contents("$folder/log"), 'ready to handle connections')) {
            if (!proc_get_status($this->process)['running']) {
                throw new \RuntimeException('php-fpm did not start: ' . file_get_contents("$folder/log"));
            }
            usleep(20_000);
        }
    }

    public function __destruct()
    {
        proc_terminate($this->process);
        proc_close($this->process);
    }

    /** @return array<string, array<string, string>> The ways in which a host can allow PML. */
    public static function setups(): array
    {
        $preload = ['ffi.enable' => 'preload', 'opcache.preload' => dirname(__DIR__, 2) . '/preload.php'];
        if (posix_geteuid() === 0) {
            $preload['opcache.preload_user'] = 'root';
        }
        return [
            'preload.php' => $preload,
            'preload.php and ffi.preload' =>
                $preload + ['ffi.preload' => dirname(__DIR__, 3) . '/crates/pml-ffi/include/pml.h'],
            'ffi.enable=true' => ['ffi.enable' => 'true'],
        ];
    }

    /** @param array<string, mixed> $query */
    public function get(string $script, array $query): string
    {
        $parameters = '';
        $given = ['SCRIPT_FILENAME' => $script, 'REQUEST_METHOD' => 'GET', 'QUERY_STRING' => http_build_query($query)];
        foreach ($given as $name => $value) {
            $parameters .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
        }
        $socket = stream_socket_client("tcp://$this->address");
        $responder = pack('nx6', 1);
        fwrite($socket, self::record(self::BEGIN, $responder) . self::record(self::PARAMETERS, $parameters)
            . self::record(self::PARAMETERS, '') . self::record(self::INPUT, ''));
        $received = [self::OUTPUT => '', self::ERRORS => '', self::END => ''];
        while ($received[self::END] === '') {
            $head = stream_get_contents($socket, 8);
            if (strlen($head) < 8) {
                throw new \RuntimeException('the worker hung up: ' . file_get_contents("{$this->scratch->path}/log"));
            }
            ['type' => $type, 'size' => $size, 'padding' => $padding] = unpack('x/Ctype/x2/nsize/Cpadding', $head);
            $received[$type] .= substr(stream_get_contents($socket, $size + $padding), 0, $size);
        }
        fclose($socket);
        return explode("\r\n\r\n", $received[self::OUTPUT], 2)[1] . $received[self::ERRORS];
    }

    private static function record(int $type, string $contents): string
    {
        return pack('CCnnx2', 1, $type, 1, strlen($contents)) . $contents;
    }

    private static function library(): string
    {
        return realpath(getenv('PML_LIBRARY') ?: '/nowhere') ?: throw new \RuntimeException('set PML_LIBRARY');
    }

    private static function binary(): string
    {
        $debian = '/usr/sbin/php-fpm' . PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;
        return is_executable($debian) ? $debian : 'php-fpm';
    }
}
