<?php
namespace Orchard;

class Apple
{
    use Ripens;

    public function peel() {}
}
