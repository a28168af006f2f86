<?php
namespace Orchard;

class Apple
{
    public function peel() {}
}
