require("./main.cjs").run("reaper");
