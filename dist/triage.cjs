require("./main.cjs").run("triage");
