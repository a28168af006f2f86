<script setup lang="ts">
import { Berth, Ferry } from "fleet";
import { timetable } from "@quay/horn";

new Berth([new Ferry()]).each((ferry) => {
  ferry.moor().board();
  ferry.hoot();
});
timetable.next().then((ferry) => ferry.board());
signal("blue");
</script>
