import type { Command, Help } from "commander";

/** Makes a group's help show the argument and options of its default command, as people type that. */
export function showsDefault(group: Command, usual: Command): void {
  const createHelp = group.createHelp.bind(group);
  group.createHelp = (): Help => {
    const own = createHelp();
    // Asked of a subcommand too, to write its line in the list.
    const shown = (command: Command): Command => (command === group ? usual : command);
    return Object.assign(createHelp(), {
      visibleArguments: (command: Command) => own.visibleArguments(shown(command)),
      visibleOptions: (command: Command) => own.visibleOptions(shown(command)),
      // The groups are listed in the order in which their options were declared.
      groupItems: <Item>(_all: Item[], visible: Item[], headingOf: (item: Item) => string) =>
        Map.groupBy(visible, headingOf),
    });
  };
}
