<script setup>
import Pier from "./Pier.vue";
</script>
<template>
  <Pier />
</template>
