<?xml version="1.0"?>
<ruleset name="PML">
    <file>.</file>
    <arg name="extensions" value="php"/>
    <exclude-pattern>*/vendor/*</exclude-pattern>
    <rule ref="PSR12"/>
    <rule ref="Generic.PHP.RequireStrictTypes"/>
</ruleset>
