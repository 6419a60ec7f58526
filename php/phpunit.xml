<?xml version="1.0"?>
<phpunit bootstrap="tests/bootstrap.php" cacheResult="false" convertDeprecationsToExceptions="true"
         failOnEmptyTestSuite="true" failOnRisky="true" failOnSkipped="true" failOnWarning="true">
    <testsuites>
        <testsuite name="pml">
            <directory>tests</directory>
        </testsuite>
    </testsuites>
</phpunit>
