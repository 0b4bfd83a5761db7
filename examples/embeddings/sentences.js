// Written for this example. The topics only label the points: they are not an input of the embedding model or of the fit.
export const sentences = {
  Cooking: [
    'Simmer the onions in butter until they are soft and golden.',
    'The bread dough needs another hour before it goes in the oven.',
    'A squeeze of lemon brightens almost any soup.',
    'Whisk the eggs with sugar, then fold in the flour.',
    'She roasted the potatoes with garlic and rosemary.',
    'Taste the sauce before you add more salt.',
  ],
  Astronomy: [
    'The telescope caught a faint galaxy behind the nebula.',
    'Jupiter has four moons that binoculars can show.',
    'A massive star ends its life as a supernova.',
    'The comet will not pass the sun again for centuries.',
    'Light from the nearest star takes four years to reach us.',
    'The new planet orbits a small red dwarf.',
  ],
  Football: [
    'The striker scored twice in the second half.',
    'Their goalkeeper saved a penalty in the last minute.',
    'The referee sent off the captain for a late tackle.',
    'A draw on Saturday would keep the team in the league.',
    'The coach brought on two midfielders after the break.',
    'Fans filled the stadium for the cup final.',
  ],
};
